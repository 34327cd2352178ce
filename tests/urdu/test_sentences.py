import random

import pytest

from khulasa.urdu.chunks import chunks
from khulasa.urdu.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["ایف۔بی۔آر نے 2.5 ارب جمع کیے۔۔۔", "کیوں؟"],
        ["جو لوگ باہر ہیں وہ کل واپس آئیں گے۔"],
        ["بارش ہوئی.", "سڑک بند ہے."],
        ["پی۔ آئی۔ اے۔ نے کرایہ بڑھایا۔", "مسافر ناراض ہیں۔"],
        ["خبر سامنے آئی۔", "پی ٹی آئی نے تردید کی۔"],
        ["یہ dawn.com اور U.S. News پر چھپا۔"],
        ["اس نے کہا ’میں آؤں گا۔‘", "’وہ نہیں آیا۔‘"],
        ["فلم ’کون؟‘ کی نمائش ہوئی۔"],
        ["بارش جاری ہے-", "لاہور- کراچی سڑک بند ہے۔"],
        ["شرح 2۔5 فیصد رہی۔"],
        ["کل تعداد 25۔", "باقی گھر گئے۔"],
    ],
)
def test_splits(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("بارش ہوئی۔سڑک بند ہے۔", ["بارش ہوئی۔", "سڑک بند ہے۔"]),
        ("بارش ہوئی\r\n\r\nسڑک بند ہے", ["بارش ہوئی", "سڑک بند ہے"]),
        ("شہر کے\nاسکول بند ہیں۔", ["شہر کے اسکول بند ہیں۔"]),
        ("۔۔۔ \n ۔", []),
    ],
)
def test_line_breaks_and_missing_spaces(text, expected):
    assert sentences(text) == expected


def test_chunks_repeat_their_last_sentences():
    assert chunks([4, 3, 2, 4, 20, 1], limit=10, overlap=3) == [range(3), range(2, 4), range(4, 5), range(5, 6)]
    assert chunks([], limit=10) == []


def test_chunks_cover_every_sentence_and_always_advance():
    draw = random.Random(0)
    for _ in range(500):
        lengths = [draw.randint(0, 14) for _ in range(draw.randint(1, 20))]
        found = chunks(lengths, 12, overlap := draw.choice((0, 5, 30)))
        assert {place for chunk in found for place in chunk} == set(range(len(lengths)))
        assert all(len(chunk) == 1 or sum(lengths[chunk.start : chunk.stop]) <= 12 for chunk in found)
        for before, after in zip(found, found[1:], strict=False):  # noqa: RUF007
            assert before.start < after.start and before.stop < after.stop
            assert sum(lengths[after.start : before.stop]) <= overlap


@pytest.mark.parametrize("verb", ["ہوگا", "ہو گا", "رہے گی", "ہو گئی", "ہے"])
def test_a_hyphen_after_a_verb_is_a_stop(verb):
    assert sentences(f"بازار بند {verb}- اسکول کھلے ہیں-") == [f"بازار بند {verb}-", "اسکول کھلے ہیں-"]
