"""What the decoder is shown of an article, and how its beams are ranked. Salience, if the model has it, guides both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from khulasa.engine.choice import Candidate
from khulasa.engine.salience import MOST_WORDS, Expectation, Salience
from khulasa.engine.selection import SENTENCES_READ, Selection, selections
from khulasa.engine.settings import Decoding
from khulasa.quality.source import Source
from khulasa.urdu.words import split_words

_OVERLAP_WEIGHT = 3.0  # of a headline's expected ROUGE-1, against its mean log-probability
_FLUENT = -0.3  # the least mean log-probability at which the decoder's shortening of a sentence is trusted


@dataclass(frozen=True, slots=True)
class Plan:
    shown: Sequence[str]
    expectation: Expectation | None = None
    selected: Sequence[Selection] = ()
    truncated: bool = False  # whether the selection had to leave part of the article unread

    def ranked(self, beams: list[Candidate]) -> list[Candidate]:
        if not (expectation := self.expectation):
            return beams
        if not self.selected:
            overlap = {beam.text: _OVERLAP_WEIGHT * expectation.f1(split_words(beam.text)) for beam in beams}
            return sorted(beams, key=lambda beam: -(beam.log_probability or 0) - overlap[beam.text])
        # Each beam rewrites the first sentence of the best selection, and competes with the selections as they stand.
        best, scored = self.selected[0], []
        for beam in beams:
            if not beam.flags and ((beam.log_probability or 0) > _FLUENT or beam.text == best.sentences[0]):
                text = replace(best, sentences=(beam.text, *best.sentences[1:])).text
                scored.append((best.weight * expectation.f1(split_words(text)), replace(beam, text=text)))
        scored += [(selection.score, Candidate(selection.text)) for selection in self.selected]
        return [candidate for _, candidate in sorted(scored, key=lambda pair: -pair[0])]


def plan(source: Source, salience: Salience | None, decoding: Decoding) -> Plan:
    sentences = source.story.sentences
    expectation = salience.expect(source.sentence_words[: len(sentences)], decoding.style) if salience else None
    if expectation is None or decoding.style == "headline":
        return Plan(sentences, expectation)
    found = selections(source, expectation)
    fitting = [selection for selection in found if len(selection.text) <= (decoding.max_chars or len(selection.text))]
    truncated = len(sentences) > SENTENCES_READ or len(source.words) > MOST_WORDS
    return Plan((fitting or found)[0].sentences[:1], expectation, fitting or found, truncated)
