"""Where a rewrite may skip words of a sentence, pause or stop, and still say what the sentence says."""

from collections.abc import Sequence
from dataclasses import dataclass

from khulasa.urdu.sentences import LETTER_NAMES


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


STOPS = _set("۔ . ؟ ? !")
PAUSES = _set("، :")
_FINITE = _set("ہے ہیں تھا تھی تھے تھیں گا گی گے گیا گئی گئے گئیں ہوگیا ہوگئی ہوگئے ہوگا ہوگی کردیا کردی کرلیا کرلی")
_PERFECTS = _set("کیا کی کیے کئے کیں دیا دی دیے دیئے لیا لی لیے لئے ہوا") | _set(
    "ہوئی ہوئے رہا رہی رہے کردیے کردیئے کرلیے کرلئے دیں لیں کردیں کرلیں"
)
_STEMS = _set("کر ہو دے لے آ سنا بنا لگا پہنچ بن مل")
_JOINERS = _set("اور ، , جس جن جو جسے جہاں تو")
_OPENS_CLAUSE = _set("کہ جبکہ لیکن مگر تاہم بلکہ کیونکہ تاکہ اگر")
_QUALIFIERS = _set("نہیں نہ مبینہ مشتبہ غیر بغیر سابق سابقہ ممکنہ متوقع خلاف بجائے ناکام جعلی انسداد نائب")
# A headline leaves these off: `گرفتار` stands for `گرفتار کر لیا گیا`.
_LIGHT_VERBS = _FINITE | _PERFECTS | _set("کر ہو دے لے سنا کرکے کرتے جا")
_NOT_YET = _set(
    "گا گی گے ہوگا ہوگی جائے جائیں سکتا سکتی سکتے سکا سکی سکے نہیں جانے کرنے ہونے دینے لینے والا والی والے تو"
)
_BOUND = _set("کا کی کے نے کو")
_LEANING = _BOUND | _set("سے میں پر تک اور کہ یا ، : کر ہو دے لے جا")
_HOLDS_NEXT = _QUALIFIERS - {"خلاف", "بجائے", "بغیر"} | LETTER_NAMES - {"کے", "جی", "آئی", "پی", "او"}
_CIRCUMSTANCES = _set("بعد نتیجے دوران باعث")
_SPEECH = _set("کہا کہنا بتایا مطابق")
_BEFORE_ASIDE = _set("نے میں کہ ،")
_ENDS_ASIDE = _set("میں روز دوران")
_NO_ASIDE = _set("نے کو مطابق بقول بارے معاملے الزام جواب مقابلے صورت نتیجے اور ، ‘ ’ ' \" ” “ ( )") | _JOINERS
_GOVERNORS = _set("والا والی والے موجود واقع جاری ملوث شامل مقیم قائم تعینات اضافہ اضافے کمی سب شرکت داخل حصہ بھی ہی")
_ASIDE_WORDS = 8


@dataclass(frozen=True, slots=True)
class Place:
    """What may follow a word of the article in a rewrite."""

    sentence: int
    reach: int  # the last word that may come next
    opens: bool  # a phrase may start with it
    bound: bool  # it may follow no word but the one that it follows here
    closes: bool  # it is the last word of its clause
    ends: bool  # a headline may stop after it, as the rest of the clause is only light verbs
    pauses: bool  # a comma may follow it, and then another part of the sentence
    speaker: bool  # it ends the name of whoever the sentence quotes


def places(words: Sequence[str]) -> list[Place]:
    """`words` has punctuation marks as words of their own."""
    sentences, number = [], 0
    for at in range(len(words)):
        sentences.append(number)
        number += _is_stop(words, at)
    found, barrier = [], len(words) - 1
    for at in reversed(range(len(words))):
        word, (after, next_after) = words[at], [*words[at + 1 : at + 3], "", ""][:2]
        ends = _ends_clause(words, at) or (word not in _LEANING and _only_verbs_follow(words, at))
        quoted = after in ("نے", "کے", "کا") and not _SPEECH.isdisjoint(words[at + 2 : barrier + 1])
        place = Place(
            sentence=sentences[at],
            reach=at + 1 if after == "نے" or _is_barrier(words, at) else barrier,  # an agent must stay one
            opens=word not in _LEANING and (at == 0 or words[at - 1] not in _HOLDS_NEXT),
            bound=word in _BOUND
            or (word in _LIGHT_VERBS and word not in ("کیا", "ہے", "ہیں"))
            or words[at - 1] in _HOLDS_NEXT,
            closes=_ends_clause(words, at) or (ends and word in _LIGHT_VERBS),
            ends=ends,
            pauses=ends or after in ("میں", "کرکے", "کرتے") or (after == "کے" and next_after in _CIRCUMSTANCES),
            speaker=quoted and (after == "نے" or next_after in _SPEECH),
        )
        found.append(place)
        if _is_barrier(words, at):
            barrier = at
    return found[::-1]


def asides(words: Sequence[str]) -> dict[int, list[int]]:
    """Phrases of time or place that a full sentence can do without: from the word before each, to the word after."""
    found: dict[int, list[int]] = {}
    for before, word in enumerate(words):
        if word in _BEFORE_ASIDE and words[before + 1 : before + 2] != ["سے"]:
            for last in range(before + 1, min(before + _ASIDE_WORDS, len(words) - 1)):
                if _is_barrier(words, last) or words[last] in _NO_ASIDE or words[last][0].isdigit():
                    break
                ahead = words[last + 1 : last + 5]
                if words[last] in _ENDS_ASIDE and ahead[0] not in _LEANING | _JOINERS and not any(map(_governs, ahead)):
                    found.setdefault(before, []).append(last + 1)
    return found


def _governs(word: str) -> bool:
    """A verb or participle, which may need the phrase before it: `لاہور میں ہونے والا`."""
    return word in _GOVERNORS or word in _LIGHT_VERBS - {"کی"} or (len(word) > 3 and word.endswith(("نے", "تے", "ہیں")))


def _is_stop(words: Sequence[str], at: int) -> bool:
    return words[at] in STOPS and not (words[at] == "." and words[at - 1][-1:].isdigit())


def _ends_clause(words: Sequence[str], at: int) -> bool:
    after = words[at + 1] if at + 1 < len(words) else ""
    if _is_stop(words, at) or (after and _is_stop(words, at + 1)):
        return True
    compound = words[at - 1] in _STEMS  # `کر دی` and `ہو گئے` end a clause even where its stop is missing
    if words[at] in _FINITE:
        attributive = words[at] in ("گئی", "گئے") and not compound and after not in _JOINERS | _FINITE
        return after not in ("کہ", "تو", "یا") and not attributive
    if compound and words[at] in _PERFECTS and not words[at].startswith("رہ"):
        return after not in _NOT_YET | {"گیا", "گئی", "گئے", "جاتا", "جاتی", "جاتے", "جا", "کہ"}
    return words[at] in _PERFECTS and after in _JOINERS - {"تو"}


def _is_barrier(words: Sequence[str], at: int) -> bool:
    """A word that no skip may cross: it closes or opens a clause, or limits what is claimed."""
    return words[at] in _OPENS_CLAUSE or words[at] in _QUALIFIERS or words[at] in _FINITE or _ends_clause(words, at)


def _only_verbs_follow(words: Sequence[str], at: int) -> bool:
    """Whether the rest of the clause only says that the thing has happened."""
    if words[at] in _LIGHT_VERBS and (words[at].startswith("رہ") or words[at + 1 : at + 2] not in (["ہے"], ["ہیں"])):
        return False
    for place in range(at + 1, min(at + 6, len(words))):
        if words[place] not in _LIGHT_VERBS or words[place] in _NOT_YET:
            return False
        if _ends_clause(words, place):
            return True
    return False
