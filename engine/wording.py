"""What a copying decoder may write: whole words of one sentence, in their order.

A headline may skip within a clause, pause once and leave off light verbs. A summary may only leave out asides. Left to
itself, a small decoder slides from one sentence into another that shares a word, and so makes false claims.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from tokenizers import Tokenizer

from khulasa.engine.search import Constraint, Written
from khulasa.records.article import Style
from khulasa.urdu.clauses import is_closed
from khulasa.urdu.skipping import PAUSES, asides, may_skip, places

_MARKS = "،۔:؛؟?!,.\"'‘’“”()"
_WORD = re.compile(rf"(?:[^\s{_MARKS}]|(?<=\d)[.,:](?=\d))+|[{_MARKS}]")
_FEWEST_WORDS = 4
_MOST_CHARS = 2000


class _At(NamedTuple):
    """One way to read the words so far. `word` is the last one's place, or None where a new phrase starts."""

    word: int | None
    sentence: int | None = None
    paused: bool = False
    needs_verb: bool = False  # it has an agent
    verbless: bool = False  # it has lost its agent


class _State(NamedTuple):
    readings: frozenset[_At]  # of the whole words
    begun: str = ""  # the word that is being written
    words: int = 0


class Wording:
    def __init__(self, tokenizer: Tokenizer, end: int) -> None:
        marks_starts = tokenizer.token_to_id("▁") is not None  # SentencePiece does; WordPiece marks the other pieces

        def spelled(token: int) -> str:
            piece = tokenizer.id_to_token(token) or ""
            return piece.replace("▁", " ") if marks_starts else piece[2:] if piece.startswith("##") else " " + piece

        self.spelled, self.end = cache(spelled), end

    def constraint(self, sentences: Sequence[str], style: Style) -> Constraint:
        text = " ".join(sentence if is_closed(sentence) else sentence + "۔" for sentence in sentences)
        words = _WORD.findall(unicodedata.normalize("NFKC", text[:_MOST_CHARS]))
        return (_Walk(self, words) if style == "headline" else _SentenceWalk(self, words)).allows


class _Walk:
    """A walk through one article's words. Punctuation marks are words too."""

    def __init__(self, wording: Wording, words: list[str], start: int | None = None) -> None:
        self._wording, self._words, self._places = wording, words, places(words)
        self._may_skip = cache(partial(may_skip, words))
        self._by_letter = defaultdict[str, list[int]](list)
        for place, word in enumerate(words):
            self._by_letter[word[0]].append(place)
        self._states: dict[Written, _State] = {(): _State(frozenset({_At(start)}))}
        self._closed: dict[_State, _State] = {}

    def allows(self, written: Written, token: int) -> bool:
        state = self._states[written]
        if token == self._wording.end:
            state = self._close(state)
            return state.words >= _FEWEST_WORDS and any(map(self._may_end, state.readings))
        for letter in self._wording.spelled(token):
            in_number = state.begun[-1:].isdigit() and letter in ".,:" and self._goes_on(state, letter)
            if letter == " " or (letter in _MARKS and not in_number):
                state = self._close(state)
                state = state if letter == " " else self._close(state._replace(begun=letter))
            else:
                state = _State(state.readings, state.begun + letter, state.words)
        self._states[*written, token] = state
        return self._goes_on(state) if state.begun else bool(state.readings)

    def _goes_on(self, state: _State, letter: str = "") -> bool:
        begun = state.begun + letter
        return any(
            self._words[place].startswith(begun) and any(self._reaches(at, place) for at in state.readings)
            for place in self._by_letter.get(begun[0], ())
        )

    def _close(self, state: _State) -> _State:
        """The state once the begun word is taken as whole."""
        if not (word := state.begun):
            return state
        if state not in self._closed:
            found = {
                self._moved(at, place)
                for place in self._by_letter.get(word[0], ())
                if self._words[place] == word
                for at in state.readings
                if self._reaches(at, place)
            }
            if word in PAUSES:
                found.update(_At(None, at.sentence, paused=True) for at in state.readings if self._may_pause(at))
            self._closed[state] = _State(frozenset(found), "", state.words + 1)
        return self._closed[state]

    def _moved(self, at: _At, place: int) -> _At:
        here, agent = self._places[place], self._words[place] == "نے"
        verbless = (here.after_agent if at.word is None else at.verbless) and not agent
        return _At(place, here.sentence, at.paused, at.needs_verb or agent, verbless)

    def _reaches(self, at: _At, place: int) -> bool:
        if at.word is None:
            return self._places[place].opens and at.sentence in (None, self._places[place].sentence)
        if place <= at.word or self._places[place].sentence != at.sentence:
            return False
        return place == at.word + 1 or self._may_skip(at.word, place)

    def _may_pause(self, at: _At) -> bool:
        return at.word is not None and not at.paused and not at.needs_verb and self._places[at.word].pauses

    def _may_end(self, at: _At) -> bool:
        if at.word is None:
            return False
        place = self._places[at.word]
        if at.verbless and place.closes:
            return False
        return place.closes if at.needs_verb else place.ends or (at.paused and place.speaker)


class _SentenceWalk(_Walk):
    """The whole of one sentence, less its asides."""

    def __init__(self, wording: Wording, words: list[str]) -> None:
        super().__init__(wording, ["،", *words], start=0)  # so that an opening phrase has a word before it
        self._asides = asides(self._words)

    def _reaches(self, at: _At, place: int) -> bool:
        return at.word is not None and (place == at.word + 1 or place in self._asides.get(at.word, ()))

    def _may_pause(self, at: _At) -> bool:
        return False

    def _may_end(self, at: _At) -> bool:
        return at.word == len(self._words) - 1
