"""Errors that word overlap misses, found by laying a summary's sentence beside the article's closest ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from khulasa.quality.source import Source
from khulasa.urdu.words import STOP_WORDS

Words = Sequence[str]

NEGATIONS = frozenset({"نہیں", "نہ", "مت", "نا"})
HEDGES = frozenset({"مبینہ", "مشتبہ", "ممکنہ"})
CLAIMS = frozenset({"دعوی", "الزام"})
# Any of these says "not" or "someone says" in other words.
_DENIALS = NEGATIONS | {"انکار", "تردید", "مسترد", "ناکام", "بغیر", "غیر", "محروم", "عدم", "قاصر", "گریز"}
_ATTRIBUTIONS = HEDGES | CLAIMS | {"الزامات", "دعوے", "مطابق", "کہا", "کہنا", "بتایا", "بقول", "شبہ", "شبے", "امکان"}
_CLAUSE_ENDS = frozenset(
    {"ہے", "ہیں", "تھا", "تھی", "تھے", "تھیں", "گا", "گی", "گے", "گیا", "گئی", "گئے", "کیا", "دیا"}
)
_CONJUNCTIONS = frozenset({"اور", "جبکہ", "جب", "لیکن", "مگر", "تاہم"})
_NEAREST = 4  # sentences of the article to align with
_CONTEXT = 6  # the most words on each side that are compared


def misalignments(source: Source, words: Words) -> Iterator[str]:
    """The flags of one sentence of a summary."""
    closest = source.closest_sentences(words, _NEAREST)
    if _is_splice(words, closest):
        yield "splice"
    if _changes_negation(words, closest):
        yield "negation"
    if _drops_attribution(words, closest):
        yield "attribution"


def is_loop(source: Source, words: Words) -> bool:
    """A phrase said twice running, a word three times, or a long phrase said more often than the article says it."""
    for size in range(1, 6):
        run, needed = 0, 2 if size == 1 else size
        for place in range(size, len(words)):
            run = run + 1 if words[place] == words[place - size] else 0
            if run == needed and _occurrences(source, words[place - size - needed + 1 : place + 1]) == 0:
                return True
    phrases = Counter(tuple(words[first : first + 6]) for first in range(len(words) - 5))
    return any(count > max(_occurrences(source, phrase), 1) for phrase, count in phrases.items() if count > 1)


def _occurrences(source: Source, phrase: Words) -> int:
    return f" {' '.join(source.words)} ".count(f" {' '.join(phrase)} ")


def _is_splice(words: Words, closest: Sequence[Words]) -> bool:
    """The start is copied from one sentence and the end from another, and each says what the other does not."""
    if len(words) < 6:
        return False
    heads = [_copied(words, sentence) for sentence in closest]
    tails = [_copied(words[::-1], sentence[::-1]) for sentence in closest]
    if not closest or max(heads) == len(words):
        return False
    for first, head in zip(closest, heads, strict=True):
        for second, tail in zip(closest, tails, strict=True):
            start = len(words) - tail  # the halves may overlap, in a word that both sentences have
            if first is second or min(head, tail) < 3 or start > head:
                continue
            joint = words[max(start - 1, 0) : head + 1]
            if not _CLAUSE_ENDS.isdisjoint(joint[:-1]) and (
                not _CONJUNCTIONS.isdisjoint(joint) or _is_whole(words[:head], first)
            ):
                continue
            if set(words[:start]) - STOP_WORDS - set(second) and set(words[head:]) - STOP_WORDS - set(first):
                return True
    return False


def _is_whole(head: Words, sentence: Words) -> bool:
    """Two sentences in a row, with only the full stop missing."""
    return list(head[-3:]) == list(sentence[-3:])


def _copied(words: Words, sentence: Words) -> int:
    """How many opening words are one unbroken stretch of `sentence`."""
    return max(
        (_shared(words, sentence[at : at + len(words)]) for at, w in enumerate(sentence) if w == words[0]), default=0
    )


def _shared(left: Words, right: Words) -> int:
    return next((n for n, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), min(len(left), len(right)))


@dataclass(frozen=True, slots=True)
class _Marked:
    """A sentence with some marker words taken out. `gaps` holds the index of the word that followed each."""

    words: list[str]
    gaps: frozenset[int]

    def is_near(self, gap: int, reach: int) -> bool:
        return any(abs(gap - other) <= reach for other in self.gaps)


def _take_out(words: Words, marker_length: Callable[[Words, int], int]) -> _Marked:
    kept: list[str] = []
    gaps, place = set(), 0
    while place < len(words):
        if length := marker_length(words, place):
            gaps.add(len(kept))
        else:
            kept.append(words[place])
        place += length or 1
    return _Marked(kept, frozenset(gaps))


def _negation_length(words: Words, place: int) -> int:
    return int(words[place] in NEGATIONS and "صرف" not in words[place + 1 : place + 2])  # نہ صرف is "not only"


def _hedge_length(words: Words, place: int) -> int:
    if words[place] not in HEDGES:
        return 0
    following = "".join(words[place + 1 : place + 3])
    return 3 if following == "طورپر" else 2 if following.startswith("طورپر") else 1


def _fit(one: _Marked, gap: int, other: _Marked, other_gap: int) -> tuple[int, int]:
    """How many words agree before and after two gaps."""
    before = _shared(
        one.words[max(gap - _CONTEXT, 0) : gap][::-1], other.words[max(other_gap - _CONTEXT, 0) : other_gap][::-1]
    )
    return before, _shared(one.words[gap : gap + _CONTEXT], other.words[other_gap : other_gap + _CONTEXT])


def _disagreements(said: _Marked, known: Sequence[_Marked], *, after_word: bool) -> Iterator[bool]:
    """Each place where a marker stands in only one text, though the words around it agree; True if it was dropped.

    A negation follows the word that it denies, and a hedge comes before the word that it doubts.
    """
    shift = int(after_word)
    places = defaultdict(list)
    for sentence in known:
        for place, word in enumerate(sentence.words):
            places[word].append((sentence, place + shift))
    for place, word in enumerate(said.words):
        gap = place + shift
        fits = [(sum(_fit(said, gap, sentence, at)), sentence, at) for sentence, at in places.get(word, ())]
        best = max((fit for fit, _, _ in fits), default=0)
        if best < (3 if word in STOP_WORDS else 2):
            continue
        closest = [(sentence, at) for fit, sentence, at in fits if fit == best]
        if gap in said.gaps:
            if not any(sentence.is_near(at, 3) for sentence, at in closest):
                yield False
        elif not said.is_near(gap, 3) and all(at in sentence.gaps for sentence, at in closest):
            yield True


def _changes_negation(words: Words, closest: Sequence[Words]) -> bool:
    if NEGATIONS.isdisjoint(words) and all(NEGATIONS.isdisjoint(sentence) for sentence in closest):
        return False
    known = [_take_out(sentence, _negation_length) for sentence in closest]
    for dropped in _disagreements(_take_out(words, _negation_length), known, after_word=True):
        other, denying = (closest[0], words) if dropped else (words, closest[0])
        if not (_DENIALS - NEGATIONS).intersection(denying).difference(other):
            return True
    return False


def _drops_attribution(words: Words, closest: Sequence[Words]) -> bool:
    if not closest:
        return False
    if any(not HEDGES.isdisjoint(sentence) for sentence in closest):
        known = [_take_out(sentence, _hedge_length) for sentence in closest]
        reworded = _ATTRIBUTIONS.intersection(words).difference(closest[0])
        if not reworded and any(_disagreements(_take_out(words, _hedge_length), known, after_word=False)):
            return True
    return _ATTRIBUTIONS.isdisjoint(words) and _states_a_claim(words, closest)


def _states_a_claim(words: Words, closest: Sequence[Words]) -> bool:
    """The summary is what follows "X claimed that", and no other sentence states it as a fact."""
    sentence, content = list(closest[0]), set(words) - STOP_WORDS
    for place, word in enumerate(sentence):
        if word in CLAIMS and "کہ" in sentence[place : place + 7]:
            claim = sentence[sentence.index("کہ", place) :]
            if len(content.intersection(claim)) >= 0.8 * len(content):
                return all(len(content.intersection(other)) < 0.8 * len(content) for other in closest[1:])
    return False
