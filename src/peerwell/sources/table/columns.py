"""Which of a file's columns is which of ours."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

from peerwell.errors import InputError
from peerwell.records import Notice, Remembered
from peerwell.sources import limits

Row = tuple[int, dict[str, Any]]
"""A row's number as the user's own program shows it, and its cells under our column names."""

UNKNOWN = "unknown columns"
"""Where a schema that has clues keeps a row's other cells, by their headers."""

Value = TypeVar("Value")

_PUNCTUATION = re.compile(r"[\s_:'\"#*()?!\ufeff\u200b-]+")
_NAMES_LISTED = 20


@dataclass(frozen=True, eq=False)
class Schema:
    """A kind of table: each column with its other names, likeliest first, parted by spaces."""

    columns: Mapping[str, str]
    required: tuple[str, ...]
    # Headers that are read beside the columns, whatever else uses them. Users cannot name these.
    clues: Mapping[str, str] = field(default_factory=dict)


class Columns:
    """Finds a schema's columns in one file, and notes the headers that it had no use for."""

    def __init__(
        self, schema: Schema, chosen: Mapping[str, str], ignored: Iterable[str] = ()
    ) -> None:
        for name in chosen:
            if name not in schema.columns:
                raise InputError(
                    f"no column can be named as {name!r}; use one of "
                    f"{', '.join(islice(schema.columns, _NAMES_LISTED))} (--column)"
                )
        self._schema = schema
        self._chosen = tuple(chosen.items())
        given = (name for name, header in chosen.items() if not isinstance(header, Remembered))
        self._required = (*schema.required, *given)
        self._ignored = {_key(header) for header in ignored} - {_key(it) for it in chosen.values()}
        self._unknown: list[tuple[str, int]] = []
        self._met: set[str] = set()
        self._unused: dict[str, None] = {}
        self.sheets: list[str] = []  # of a workbook: those that could be read, and the one that is
        self.sheet = ""

    def fit(self, header: Sequence[object]) -> tuple[bool, int]:
        """How well a row would do as the header: whether it suffices, and how much it names."""
        places = self._places(header)
        return all(name in places for name in self._required), len(places)

    def from_grid(self, grid: Iterable[Sequence[Any]]) -> Iterator[Row]:
        """The rows below the header, which may itself lie below a title."""
        rows = enumerate(grid, 1)
        top = list(islice(rows, limits.HEADER_ROWS))
        filled = [row for row in top if not _is_empty(row[1])]
        if not filled:
            raise InputError("it is empty; export it again")
        start, header = max(filled, key=lambda row: self.fit(row[1]))
        places = self._adopt(header).items()
        lower = f", or move the header into the first {len(top)} rows"
        self._require(header, lower if len(top) == limits.HEADER_ROWS and not places else "")
        width = len(header)
        for number, cells in chain(top[start:], rows):
            if _is_empty(cells) or cells == header:  # joined files repeat their header
                continue
            if len(cells) != width:
                cells = _to_width(cells, width, number)
            yield number, self._named(cells, places)

    def from_objects(self, objects: Iterable[tuple[int, object]]) -> Iterator[Row]:
        """Rows that each bring their own keys. Writers often leave out a key with no value."""
        keys: tuple[object, ...] | None = None
        for number, row in objects:
            if not isinstance(row, Mapping):
                raise InputError(f"row {number} is not an object with named values")
            if keys != tuple(row):
                keys = tuple(row)
                places = self._adopt(keys).items()
            cells = tuple(row.values())
            yield number, self._named(cells, places)
        if keys is not None:
            self._require(keys)

    def found(self, name: str) -> bool:
        """Whether any row so far had one of our columns."""
        return name in self._met

    @property
    def unused(self) -> list[str]:
        return list(self._unused)

    def notices(self) -> Iterator[Notice]:
        """For when the rows have been read."""
        if self._unused:
            yield Notice(
                f"These columns were not used: {', '.join(self._unused)}. "
                "To use one, say what it holds and read the file again (--column NAME=HEADER)."
            )

    def _named(self, cells: Sequence[Any], places: Iterable[tuple[str, int]]) -> dict[str, Any]:
        row = {name: cells[place] for name, place in places}
        if self._unknown:
            row[UNKNOWN] = {header: cells[place] for header, place in self._unknown}
        return row

    def _keys(self, header: Sequence[object]) -> tuple[str, ...]:
        """A dot counts only where it tells two headers apart, like author.id and author_id."""
        dotted = [_dotted_key(cell) for cell in header]
        plain = {key for key in dotted if "." not in key}
        keys = (key if key.replace(".", "") in plain else key.replace(".", "") for key in dotted)
        return tuple("" if key.replace(".", "") in self._ignored else key for key in keys)

    def _places(self, header: Sequence[object]) -> dict[str, int]:
        keys = self._keys(header)
        chosen = [
            (name, _dotted_key(written) if _dotted_key(written) in keys else _key(written))
            for name, written in self._chosen
            if _key(written) in keys or not isinstance(written, Remembered)
        ]
        return _match(self._schema, tuple(chosen), keys)

    def _adopt(self, header: Sequence[object]) -> dict[str, int]:
        places = self._places(header)
        self._met.update(places)
        keys = self._keys(header)
        used = {keys[place]: place for place in places.values()}
        self._unknown = []
        for place, (key, cell) in enumerate(zip(keys, header, strict=True)):
            if used.get(key, place) != place:
                raise InputError(f"two columns are called {cell!r}; rename or remove one")
            if key and key not in used:
                if self._schema.clues:
                    self._unknown.append((str(cell).strip()[:200], place))
                if len(self._unused) < 20:
                    self._unused[str(cell).strip()[:40]] = None
        return places

    def _require(self, header: Sequence[object], other_advice: str = "") -> None:
        for name in self._required:
            if name not in self._met:
                found = ", ".join(repr(str(cell)[:30]) for cell in header[:20] if cell != "")
                chosen = dict(self._chosen).get(name)
                lacking = f"called {chosen!r}" if chosen else f"for {name}"
                raise InputError(
                    f"there is no column {lacking} among {found}; "
                    f"say which it is (--column {name}=HEADER){other_advice}"
                )


def converted(rows: Iterable[Row], convert: Callable[[dict[str, Any]], Value]) -> Iterator[Value]:
    """A value for each row. An error gets the row's number."""
    for number, row in rows:
        try:
            value = convert(row)
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
        yield value


def changed(rows: Iterable[Row], change: Callable[[dict[str, Any]], None]) -> Iterator[Row]:
    """The rows, each changed in place. An error gets the row's number."""
    for number, row in rows:
        try:
            change(row)
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
        yield number, row


def _key(header: object) -> str:
    return _dotted_key(header).replace(".", "")


def _dotted_key(header: object) -> str:
    return _folded(str(header)[:200])


@lru_cache(maxsize=1024)
def _folded(header: str) -> str:
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", header)).casefold()


@lru_cache(maxsize=256)
def _match(
    schema: Schema, chosen: tuple[tuple[str, str], ...], keys: tuple[str, ...]
) -> dict[str, int]:
    """The user's choices come first, then our own names, then the other names in order."""
    free = {key: place for place, key in enumerate(keys) if key}
    clues = {
        name: free[key]
        for name, headers in schema.clues.items()
        for key in map(_key, reversed(headers.split()))
        if key in free
    }
    places = {name: free[key] for name, key in chosen if key in free}
    for _, key in chosen:
        free.pop(key, None)
    own = ((name, name) for name in schema.columns)
    others = ((name, other) for name, names in schema.columns.items() for other in names.split())
    for name, header in chain(own, others):
        if name not in places and name not in dict(chosen) and _key(header) in free:
            places[name] = free.pop(_key(header))
    return places | clues


def _is_empty(cells: Sequence[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 (runs for every row, and a generator is slower)
        if not isinstance(cell, str) or cell.strip():
            return False
    return True


def _to_width(cells: Sequence[Any], width: int, number: int) -> list[Any]:
    if not _is_empty(cells[width:]):
        raise InputError(
            f"row {number} has {len(cells)} cells but the header has {width}; "
            "put quotes around text that holds the separator"
        )
    return [*cells, *[""] * (width - len(cells))]
