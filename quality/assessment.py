"""The quality columns of one summary, which need no reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from khulasa.quality.alignment import is_loop, misalignments
from khulasa.quality.guard import faults
from khulasa.quality.source import Source
from khulasa.urdu.normalization import normalize
from khulasa.urdu.sentences import sentences
from khulasa.urdu.words import STOP_WORDS, split_words

_MIN_SHARED_CONTENT = 0.4


@dataclass(frozen=True, slots=True)
class Assessment:
    support: float  # the share of the summary's bigrams that the article has
    coverage: float  # the share of its words that the article has
    compression: float  # its words over the article's
    repetition: float  # the share of its bigrams that repeat an earlier one
    flags: tuple[str, ...]
    is_extract: bool


def assess(source: Source, summary: str) -> Assessment:
    text = normalize(summary)
    words, parts = split_words(text), sentences(text)
    sentence_words = [split_words(sentence) for sentence in parts]
    bigrams = [bigram for sentence in sentence_words for bigram in pairwise(sentence)]
    is_extract = source.is_extract(text)
    flags = []
    if not is_extract:
        flags = [fault.flag for fault in faults(source, text)]
        for part, sentence in zip(parts, sentence_words, strict=True):
            if sentence and not source.is_extract(part):
                flags.extend(misalignments(source, sentence))
        if _is_off_topic(source, words):
            flags.append("wrong_article")
    if is_loop(source, words):
        flags.append("loop")
    coverage = sum(word in source.vocabulary for word in words) / max(len(words), 1)
    return Assessment(
        support=sum(bigram in source.bigrams for bigram in bigrams) / len(bigrams) if bigrams else coverage,
        coverage=coverage,
        compression=len(words) / max(len(source.words), 1),
        repetition=1 - len(set(bigrams)) / len(bigrams) if bigrams else 0.0,
        flags=tuple(dict.fromkeys(flags)),
        is_extract=is_extract,
    )


def _is_off_topic(source: Source, words: Sequence[str]) -> bool:
    content = set(words) - STOP_WORDS
    return sum(map(source.has, content)) < _MIN_SHARED_CONTENT * len(content)
