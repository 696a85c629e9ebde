"""Which of a file's columns is which of ours."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

from peerwell.errors import InputError
from peerwell.records import Notice, Remembered
from peerwell.sources import limits

Row = tuple[int, dict[str, Any]]
"""A row's number as the user's own program shows it, and its cells under our column names."""

Value = TypeVar("Value")

_PUNCTUATION = re.compile(r"[\s_.:'\"#*()?!\ufeff\u200b-]+")


@dataclass(frozen=True, eq=False)
class Schema:
    """A kind of table: each column with its other names, likeliest first, parted by spaces."""

    columns: Mapping[str, str]
    required: tuple[str, ...]


class Columns:
    """Finds a schema's columns in one file, and notes the headers that it had no use for."""

    def __init__(self, schema: Schema, chosen: Mapping[str, str]) -> None:
        for name in chosen:
            if name not in schema.columns:
                raise InputError(
                    f"--column does not know {name!r}; use one of {', '.join(schema.columns)}"
                )
        self._schema = schema
        self._chosen = tuple(chosen.items())
        given = (name for name, header in chosen.items() if not isinstance(header, Remembered))
        self._required = (*schema.required, *given)
        self._met: set[str] = set()
        self._unused: dict[str, None] = {}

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
            yield number, {name: cells[place] for name, place in places}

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
            yield number, {name: cells[place] for name, place in places}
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
                "To use one, run this again with --column NAME=HEADER."
            )

    def _places(self, header: Sequence[object]) -> dict[str, int]:
        keys = tuple(map(_key, header))
        chosen = [
            it for it in self._chosen if _key(it[1]) in keys or not isinstance(it[1], Remembered)
        ]
        return _match(self._schema, tuple(chosen), keys)

    def _adopt(self, header: Sequence[object]) -> dict[str, int]:
        places = self._places(header)
        self._met.update(places)
        used = {_key(header[place]): place for place in places.values()}
        for place, cell in enumerate(header):
            key = _key(cell)
            if used.get(key, place) != place:
                raise InputError(f"two columns are called {cell!r}; rename or remove one")
            if key and key not in used and len(self._unused) < 20:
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
                    f"say which it is with --column {name}=HEADER{other_advice}"
                )


def converted(rows: Iterable[Row], convert: Callable[[dict[str, Any]], Value]) -> Iterator[Value]:
    """A value for each row. An error gets the row's number."""
    for number, row in rows:
        try:
            value = convert(row)
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
        yield value


def _key(header: object) -> str:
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
    places = {name: free[_key(header)] for name, header in chosen if _key(header) in free}
    for _, header in chosen:
        free.pop(_key(header), None)
    own = ((name, name) for name in schema.columns)
    others = ((name, other) for name, names in schema.columns.items() for other in names.split())
    for name, header in chain(own, others):
        if name not in places and name not in dict(chosen) and _key(header) in free:
            places[name] = free.pop(_key(header))
    return places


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
