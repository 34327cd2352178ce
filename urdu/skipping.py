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
_TIME_WORDS = _set("قبل پہلے بعد")
_ASIDE_WORDS = 8
_ADVERBIAL_ENDS = _set("میں پر سے دوران بعد روز ہوئے تحت لیے لئے باعث قریب")
_PHRASE_ENDS = _ADVERBIAL_ENDS | _set("نے کو ، مطابق")
_FILLERS = _set("ایک یہ اس ان اپنے اپنی اپنا بھی ہی بہت آج معروف مشہور نامور وفاقی صوبائی بڑی بڑا بڑے اہم مزید")
_TITLES = _set(
    "صدر وزیر وزیراعظم اعظم اعلیٰ خارجہ خزانہ داخلہ اطلاعات دفاع سربراہ رہنما چیئرمین ترجمان کپتان اداکار اداکارہ "
    "گلوکار گلوکارہ کرکٹر بولر بیٹسمین جنرل ڈاکٹر سینیٹر جسٹس علامہ مولانا شہر ریاست ضلع صوبہ صوبے علاقے دارالحکومت ملک"
)
_BEFORE_NOUN = _set("والا والی والے کے کی کا قبل")
_PERIODS = _set("سال برس ماہ مہینے ہفتے دن دنوں روز وقت بار مرتبہ")  # these need the word before them: `اس سال`
_SKIP_WORDS = 14


@dataclass(frozen=True, slots=True)
class Place:
    """What a headline may do at a word of the article."""

    sentence: int
    opens: bool  # a phrase may start with it
    after_agent: bool  # a phrase that starts here has lost its clause's subject
    closes: bool  # it is the last word of its clause
    ends: bool  # a headline may stop after it, as the rest of the clause is only light verbs
    pauses: bool  # a comma may follow it, and then another part of the sentence
    speaker: bool  # it ends the name of whoever the sentence quotes


def places(words: Sequence[str]) -> list[Place]:
    """`words` has punctuation marks as words of their own."""
    found, sentence, clause, doubted = [], 0, 0, False
    for at, word in enumerate(words):
        before, (after, next_after) = words[at - 1] if at else "", [*words[at + 1 : at + 3], "", ""][:2]
        closes = _ends_clause(words, at)
        ends = closes or (word not in _LEANING and _only_verbs_follow(words, at))
        speaks = after in ("نے", "کے", "کا") and not _SPEECH.isdisjoint(
            words[at + 2 : at + (16 if after == "نے" else 3)]
        )
        place = Place(
            sentence=sentence,
            opens=not doubted
            and word not in _LEANING | _JOINERS
            and before not in _HOLDS_NEXT
            and _is_new_phrase(words, at),
            after_agent="نے" in words[clause:at],
            closes=closes or (ends and word in _LIGHT_VERBS),
            ends=ends,
            pauses=ends or after in ("میں", "کرکے", "کرتے") or (after == "کے" and next_after in _CIRCUMSTANCES),
            speaker=speaks,
        )
        found.append(place)
        # What follows "it is alleged that" or "if" is no news by itself.
        unsaid = word in ("کہ", "ہےکہ") and before != "جب" and _SPEECH.isdisjoint(words[max(at - 3, 0) : at])
        doubted |= unsaid or word == "اگر"
        if _is_stop(words, at):
            sentence, doubted = sentence + 1, False
        if (closes and after != "اور") or word in _OPENS_CLAUSE:
            clause = at + 1
    return found


def may_skip(words: Sequence[str], last: int, following: int) -> bool:
    """Whether a headline may leave out the words between these two."""
    skipped, word = words[last + 1 : following], words[following]
    if len(skipped) > _SKIP_WORDS or any(_is_barrier(words, at) for at in range(last, following)) or "نے" in skipped:
        return False
    if word == "میں":  # `لاہور کے علاقے ... میں`
        return skipped[0] == "کے" and len(skipped) <= 5 and _LEANING.isdisjoint(skipped[1:])
    if word in _LEANING or word in _LIGHT_VERBS or word in _PERIODS or skipped[-1] in _HOLDS_NEXT:
        return False
    if skipped == ["کو"]:  # `ملزم گرفتار`
        return _only_verbs_follow(words, following)
    if all(other in _FILLERS for other in skipped):
        return True
    if words[last] not in _PHRASE_ENDS:
        return False
    if _LEANING.isdisjoint(skipped):  # a title or an adjective
        return len(skipped) <= 3 and _is_new_phrase(words, following)
    whole_phrase = skipped[-1] in _ADVERBIAL_ENDS and "کو" not in skipped
    return whole_phrase and not any(map(_governs, words[following : following + 3]))


def asides(words: Sequence[str]) -> dict[int, list[int]]:
    """Phrases of time or place that a full sentence can do without: from the word before each, to the word after."""
    found: dict[int, list[int]] = {}
    for before, word in enumerate(words):
        if word in _BEFORE_ASIDE and words[before + 1 : before + 2] != ["سے"]:
            # Before the subject is known, a phrase of place may have swallowed it.
            endings, most = (_ENDS_ASIDE, _ASIDE_WORDS) if word == "نے" else ({"روز"}, 4)
            for last in range(before + 1, min(before + most, len(words) - 1)):
                if _is_barrier(words, last) or words[last] in _NO_ASIDE or words[last][0].isdigit():
                    break
                ahead = words[last + 1 : last + 5]
                free = ahead[0] not in _LEANING | _JOINERS | _TIME_WORDS and not any(map(_governs, ahead))
                if words[last] in endings and last > before + 1 and free:
                    found.setdefault(before, []).append(last + 1)
    return found


def _is_new_phrase(words: Sequence[str], at: int) -> bool:
    """Whether the word starts a phrase or follows a title, and so does not cut a name in two."""
    before = words[at - 1] if at else "۔"
    if words[at] in _PERIODS:
        return False
    return not before.isalpha() or before in _PHRASE_ENDS | _TITLES | _FILLERS | _OPENS_CLAUSE | _FINITE | _BEFORE_NOUN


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
        if words[place].startswith("رہ") and words[place - 1] != "جا":  # `شرکت کر رہے ہیں` needs its verb
            return False
        if _ends_clause(words, place):
            return True
    return False
