"""JSON files: an object a line, an array, or an object that is an article or holds a list of them."""

from collections.abc import Iterable, Iterator
from typing import Any

from khulasa.ingest.columns import folded
from khulasa.ingest.parsing import load_object, require_object, unreadable
from khulasa.ingest.tables import Item
from khulasa.records.errors import KhulasaError

_LISTS = {"articles", "items", "data", "results", "records", "rows", "stories", "news", "posts", "entries"}


def read_json_lines(lines: Iterable[str]) -> Iterator[Item]:
    for line in lines:
        if text := line.lstrip("\ufeff").strip():
            try:
                yield from _unwrapped(load_object(text))
            except KhulasaError as error:
                yield unreadable(str(error), text.encode(errors="surrogateescape"))


def read_json(pieces: Iterable[str], name: str, is_array: bool) -> Iterator[Item]:
    import ijson

    count = 0
    source = ijson.from_iter(piece.encode() for piece in pieces)
    try:
        for value in ijson.items(source, "item" if is_array else "", multiple_values=True, use_float=True):
            count += 1
            try:
                yield from _unwrapped(require_object(value))
            except KhulasaError as error:
                yield unreadable(str(error), repr(value).encode())
    except ijson.JSONError as error:
        cause = str(error).splitlines()[0]
        raise KhulasaError(f"{name} is not valid JSON after {count} records ({cause}); repair it there") from None


def _unwrapped(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The articles of an API's answer such as `{"articles": [...]}`, or else the object itself."""
    if "text" not in value:
        for key, items in value.items():
            if isinstance(items, list) and items and folded(key) in _LISTS and all(isinstance(i, dict) for i in items):
                return items
    return [value]
