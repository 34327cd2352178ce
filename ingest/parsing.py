"""From a message or a table row to a record, and back. Bad input becomes `Unreadable`; nothing here raises."""

import base64
import hashlib
import json
import logging
import math
import re
from collections.abc import Mapping
from dataclasses import asdict
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from khulasa.ingest.columns import check_columns, check_one_text, chosen_columns, find_columns, folded
from khulasa.ingest.dates import read_time
from khulasa.ingest.markup import html_to_text, plain_text
from khulasa.ingest.settings import ReaderSettings
from khulasa.records.article import Article, PublicationStatus, Record, Unreadable
from khulasa.records.errors import KhulasaError
from khulasa.urdu.normalization import normalize

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
MAX_TEXT_CHARS = 400_000  # as UTF-8, an Urdu text this long still fits Kafka's default limit of 1 MB
_MAX_FORWARDED_BYTES = 512 * 1024
_DEFAULTS = ReaderSettings()
_STATUSES: dict[str, PublicationStatus] = {
    "usable": "usable",
    "withheld": "withheld",
    **dict.fromkeys(("canceled", "cancelled", "retracted", "killed"), "canceled"),
}
_UNDECODED = re.compile("[\udc80-\udcff]")  # bytes that did not decode, as `surrogateescape` keeps them
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LEADING_BLANKS = re.compile(r"^[\s\ufeff]+")
_JSON_TYPES = {list: "an array", str: "a string", dict: "an object", bool: "a boolean", type(None): "null"}

log = logging.getLogger(__name__)
_warned: set[str] = set()


def parse_message(value: bytes | None, key: bytes | None = None) -> Record:
    """A Kafka record as an article. Its key is the id where the value has none, and a null value retracts it."""
    story_id = _label(key) or None
    if value is None:
        if story_id:
            return Article(story_id, "", publication_status="canceled")
        return unreadable("the message has neither a key nor a value", b"")
    if len(value) > MAX_MESSAGE_BYTES:
        return unreadable(f"the message is too long ({len(value)} bytes); the limit is 4 MiB", value, story_id)
    try:
        fields = require_object(load_json(value.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        return unreadable(f"the message is not UTF-8 (at byte {error.start})", value, story_id)
    except KhulasaError as error:
        return unreadable(str(error), value, story_id)
    return parse_fields(fields, default_id=story_id, raw=value)


def load_json(text: str) -> object:
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise KhulasaError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise KhulasaError(f"the record is not valid JSON ({error})") from None


def require_object(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise KhulasaError(f"the record is {_kind(value)}; an article is a JSON object with a text field")
    return value


def parse_fields(
    fields: Mapping[str, Any],
    settings: ReaderSettings | None = None,
    *,
    default_id: str | None = None,
    raw: bytes | None = None,
) -> Record:
    """A JSON object or a table row as an article."""
    settings = settings or _DEFAULTS
    columns = find_columns(tuple(fields), chosen_columns(settings))
    filled = {field: [name for name in names if not _is_blank(fields[name])] for field, names in columns.items()}
    values = {field: fields[names[0]] for field, names in filled.items() if names}
    story_id = _label(values.get("id")) or default_id
    try:
        if isinstance(reason := fields.get("khulasa_unreadable"), str):
            return unreadable(reason, base64.b64decode(str(fields.get("raw", ""))), story_id)
        status = _status(values)
        if "text" not in columns and status == "usable":
            check_columns(fields, settings, "the record")
        check_one_text(filled.get("text", []), "the record")
        if "khulasa_version" in fields:  # one of our own rows: its `summary` is generated, and its text is plain
            values["content_type"] = "text/plain"
            if not settings.summary_column:
                values["summary"] = fields.get("reference") if fields.get("style") == "summary" else None
        elif filled.get("text") and folded(filled["text"][0]).endswith("html"):
            values["text"] = {"contenttype": "text/html", "value": values["text"]}
        return _article(values, story_id, status, settings)
    except (KhulasaError, ValueError) as error:
        return unreadable(str(error), as_bytes(dict(fields)) if raw is None else raw, story_id)


def to_message(record: Record) -> tuple[bytes, bytes]:
    """The key and the value that `parse_message` reads back as this record."""
    fields: dict[str, Any]
    if isinstance(record, Unreadable):
        raw = base64.b64encode(record.raw[:_MAX_FORWARDED_BYTES]).decode()
        fields = {"id": record.id, "khulasa_unreadable": record.reason, "raw": raw}
    else:
        fields = {name: value for name, value in asdict(record).items() if value is not None}
        fields["content_type"] = "text/plain"
    return record.id.encode(), json.dumps(fields, ensure_ascii=False, default=datetime.isoformat).encode()


def unreadable(reason: str, raw: bytes, story_id: str | None = None) -> Unreadable:
    return Unreadable(story_id or _digest(raw), _UNSTORABLE.sub("\ufffd", reason), raw)


def _article(
    values: dict[str, Any], story_id: str | None, status: PublicationStatus, settings: ReaderSettings
) -> Article:
    is_plain = values.get("content_type") == "text/plain"
    text = _prose(values.get("text"), "text", is_plain, settings) or ""
    headline = _prose(values.get("headline"), "headline", is_plain, settings)
    if status == "canceled" and not (story_id or text):
        raise KhulasaError("the retraction names no story; give it an id")
    return Article(
        id=story_id or _digest(" ".join(normalize(text or headline or "").split()).encode()),
        text=text,
        headline=headline,
        summary=_prose(values.get("summary"), "summary", is_plain, settings),
        category=_label(values.get("category")),
        publisher=_label(values.get("publisher")),
        version=_label(values.get("version")),
        published_at=_published_at(values.get("published_at"), settings),
        publication_status=status,
        embargo_until=_embargo(values.get("embargo_until"), settings),
    )


def _status(values: dict[str, Any]) -> PublicationStatus:
    stated = _label(values.get("publication_status"))
    # A bare `status` column may mean anything, so it counts only with one of our values.
    word = (stated or _label(values.get("status")) or "").casefold().removeprefix("stat:")
    if stated and word not in _STATUSES:
        raise KhulasaError(f"the publication status is unknown ({stated[:40]!r}); use usable, withheld or canceled")
    return _STATUSES.get(word, "usable")


def _prose(value: object, field: str, is_plain: bool, settings: ReaderSettings) -> str | None:
    if _is_blank(value):
        return None
    content_type = "text/plain" if is_plain else ""
    if isinstance(value, list):
        value = _main_variant(value)
    if isinstance(value, dict):  # ninjs has `value`, WordPress `rendered`
        parts = {folded(name): part for name, part in value.items()}
        content_type = str(parts.get("contenttype", content_type))
        value = parts.get("value", parts.get("rendered", value))
    if not isinstance(value, str):
        if field == "text":
            raise KhulasaError(f"the text is {_kind(value)}; it must be a string")
        value = _label(value) or ""  # a headline may be a year
    if len(value) > MAX_MESSAGE_BYTES:
        raise KhulasaError(f"the {field} is too long ({len(value)} characters); the limit is {MAX_TEXT_CHARS}")
    # Where the Urdu was saved as question marks no encoding brings it back, and the language check says so.
    if _UNDECODED.search(value) and value.count("?") < len(value) / 4:
        raise KhulasaError(f"the {field} is not valid {settings.encoding}; pass --encoding, such as windows-1256")
    text = _UNSTORABLE.sub("", value).replace("\r\n", "\n").replace("\r", "\n")
    if content_type != "text/plain":
        text = html_to_text(text) if "html" in content_type else plain_text(text)
    if len(text) > MAX_TEXT_CHARS:
        raise KhulasaError(f"the {field} is too long ({len(text)} characters); the limit is {MAX_TEXT_CHARS}")
    return _LEADING_BLANKS.sub("", text).rstrip() or None


def _main_variant(items: list[Any]) -> object:
    """Paragraphs joined, or the main one of a ninjs item's bodies or headlines."""
    if all(isinstance(item, str) for item in items):
        return "\n".join(items)
    variants = [item for item in items if isinstance(item, dict)]
    return min(variants, key=lambda item: not str(item.get("role", "main")).endswith("main"), default=items)


def _label(value: object) -> str | None:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("name", value.get("$oid"))
    if _is_blank(value) or isinstance(value, list | dict):
        return None
    if isinstance(value, float | Decimal) and float(value).is_integer():  # a spreadsheet has no integers
        value = int(value)
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return _UNSTORABLE.sub("\ufffd", text).strip()


def _published_at(value: object, settings: ReaderSettings) -> datetime | None:
    """A date that cannot be read costs the article its date, not its summary."""
    try:
        return None if value is None else read_time(value, settings)
    except KhulasaError as error:
        remedy = str(error).rpartition(";")[2]
        if remedy not in _warned:
            _warned.add(remedy)
            log.warning("published_at is left empty for dates like this one: %s", error)
        return None


def _embargo(value: object, settings: ReaderSettings) -> datetime | None:
    try:
        return None if value is None or value is False else read_time(value, settings)
    except KhulasaError as error:
        raise KhulasaError(f"the embargo cannot be read ({error})") from None


def _is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def _kind(value: object) -> str:
    if isinstance(value, bytes | date):
        return "binary" if isinstance(value, bytes) else "a date"
    return _JSON_TYPES.get(type(value), "a number")


def as_bytes(value: object) -> bytes:
    try:
        return json.dumps(value, ensure_ascii=False, default=str).encode(errors="backslashreplace")
    except RecursionError:
        return b""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
