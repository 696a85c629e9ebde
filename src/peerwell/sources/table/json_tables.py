"""The rows of a table that is saved as JSON: a line each, one list, or a list inside an object."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.files.lines import json_rows
from peerwell.sources.table.columns import Columns, Row

_LISTS = ("posts", "messages", "comments", "rows", "data", "items", "records", "results")


def json_table(first: str, lines: Iterator[str], columns: Columns) -> Iterator[Row]:
    """`first` is the first line that is not blank."""
    if not first.startswith("[") and _is_one_row(first):
        return columns.from_objects(_flattened(json_rows(lines)))
    whole = _whole(lines)
    if isinstance(whole, dict) and isinstance(header := whole.get("columns"), list):
        rows = _list_in(whole)  # as Discourse's Data Explorer and pandas write
        if all(isinstance(row, list) for row in rows):
            return columns.from_grid(chain([header], rows))
    return columns.from_objects(_flattened(enumerate(_objects(whole), 1)))


def _is_one_row(line: str) -> bool:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):  # a broken row, or the start of a longer value
        return not line.endswith(("[", "{", ","))
    return not (isinstance(value, dict) and _holds_rows(value))


def _holds_rows(value: dict[str, Any]) -> bool:
    """A post may list its comments, but then it has words of its own."""
    listed = any(isinstance(value.get(key), list) for key in _LISTS)
    return listed and value.keys().isdisjoint(("author", "text", "body", "content", "title"))


def _whole(lines: Iterator[str]) -> Any:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        if (size := size + len(line)) > limits.JSON_BYTES:
            raise InputError(
                f"it is over the limit of {limits.JSON_BYTES:,} bytes for a JSON file; "
                "save it as JSON Lines, with one object a line"
            )
    try:
        return json.loads("".join(parts))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise InputError(
                f"another JSON value starts on line {error.lineno}; save the posts as one list, "
                "or with one on each line"
            ) from None
        raise InputError(
            f"its JSON breaks on line {error.lineno} ({error.msg}); check that the file is complete"
        ) from None
    except (ValueError, RecursionError):
        raise InputError("its JSON is nested too deeply, or holds too long a number") from None


def _objects(whole: Any) -> Iterable[Any]:
    if isinstance(whole, list):
        if not (whole and isinstance(whole[0], dict) and whole[0].get("type") == "header"):
            return whole
        tables = [it for it in whole if isinstance(it, dict) and "data" in it]  # phpMyAdmin's
        if len(tables) != 1:
            raise InputError(f"it holds {len(tables)} tables; give one table at a time")
        return _list_in(tables[0])
    if not any(isinstance(whole.get(key), list) for key in _LISTS):
        raise InputError("its JSON holds no list of posts; save them as a list, or as CSV")
    # A chat's export says once, at the top, where its messages were written and for whom.
    place = whole["channel"] if isinstance(whole.get("channel"), dict) else whole
    shared = {"chat_type": place.get("type"), "group": place.get("name")} if "type" in place else {}
    return (shared | row if isinstance(row, dict) else row for row in _list_in(whole))


def _list_in(wrapper: dict[str, Any]) -> list[Any]:
    keys = [key for key in _LISTS if isinstance(wrapper.get(key), list) and wrapper[key]]
    if len(keys) > 1:
        raise InputError(f"it holds several lists ({', '.join(keys)}); give one table at a time")
    return list(wrapper[keys[0]]) if keys else []


def _flattened(rows: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """An object within a row becomes columns such as author.id."""
    for number, row in rows:
        if isinstance(row, dict) and dict in map(type, row.values()):
            yield number, dict(_cells(row))
        else:
            yield number, row


def _cells(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", cell) for inner, cell in value.items())
        else:
            yield key, value
