"""Dates as newsrooms write them, in English or Urdu."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from khulasa.ingest.settings import ReaderSettings
from khulasa.records.errors import KhulasaError
from khulasa.urdu.normalization import normalize

_URDU_WORDS = {
    "جنوری": "Jan",
    "فروری": "Feb",
    "مارچ": "Mar",
    "اپریل": "Apr",
    "مئی": "May",
    "جون": "Jun",
    "جولائی": "Jul",
    "اگست": "Aug",
    "ستمبر": "Sep",
    "اکتوبر": "Oct",
    "نومبر": "Nov",
    "دسمبر": "Dec",
    **dict.fromkeys(("پیر", "سوموار", "منگل", "بدھ", "جمعرات", "جمعہ", "ہفتہ", "اتوار"), ""),
    **dict.fromkeys(("اپ ڈیٹ", "اپڈیٹ", "شائع", "ء", "،"), ""),  # "updated", "published" and the mark of a year
}
_URDU_WORD = re.compile("|".join(sorted(_URDU_WORDS, key=len, reverse=True)))
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}")
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "PKT": 5, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
_SPREADSHEET_DAYS = re.compile(r"[3-5]\d{4}(\.\d+)?")  # a date cell that lost its format: 1982 to 2064
_UNIX_TIME = re.compile(r"(\d{10})(\d{3})?(\.\d+)?")


def read_time(value: object, settings: ReaderSettings) -> datetime:
    """The moment that a cell or a JSON value names, in UTC."""
    try:
        if isinstance(value, datetime):
            moment = value
        elif isinstance(value, date):
            moment = datetime.combine(value, time())
        else:
            moment = _parse(str(value).strip(), settings)
        return (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(settings.timezone))).astimezone(UTC)
    except (ValueError, ArithmeticError):
        raise KhulasaError(f"{str(value)[:60]!r} is not a full date; write it as 2024-02-01T09:30:00+05:00") from None


def _parse(text: str, settings: ReaderSettings) -> datetime:
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix[1]) + int(unix[2] or 0) / 1000, UTC)
    if _SPREADSHEET_DAYS.fullmatch(text):
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400))
    with suppress(ValueError):
        return datetime.fromisoformat(text)

    from dateutil.parser import parse

    text = _URDU_WORD.sub(lambda word: f" {_URDU_WORDS[word[0]]} ", normalize(text[:100]))
    text = re.sub(r"\d", lambda digit: str(unicodedata.digit(digit[0])), text)
    # To dateutil, "GMT+5" is five hours behind, as in POSIX. People mean five hours ahead.
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text)
    numeric = _DAY_AND_MONTH.search(text)
    if (
        numeric
        and not settings.date_order
        and int(numeric[1]) != int(numeric[2])
        and max(map(int, numeric.groups())) < 13
    ):
        raise KhulasaError(f"{numeric[0]!r} could start with the day or the month; pass --date-order dmy or mdy")
    day_first = bool(numeric) and settings.date_order == "dmy"
    # A part that the text lacks comes from `default`, so two defaults agree only on a full date.
    first, second = (
        parse(text, default=default, dayfirst=day_first, tzinfos=_zone_seconds)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if first != second:
        raise ValueError(text)
    return first


def _zone_seconds(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:  # PST is Pakistan's or the Pacific's
        raise ValueError(name)
    return _ZONE_HOURS[name] * 3600
