"""pandas and polars frames on the way in, and results that become either on the way out.

Neither library is imported until it is needed: whoever hands over a frame has imported its own.
"""

import dataclasses
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol, TypeGuard, TypeVar

from peerwell.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")


class Frame(Protocol):
    """A pandas DataFrame, or a polars DataFrame or LazyFrame."""

    @property
    def columns(self) -> Any: ...


def notebook_module(name: str, purpose: str) -> ModuleType:
    """A library of the `notebook` extra, or an error that says how to get it."""
    try:
        return import_module(name)
    except ImportError:
        raise MissingExtraError(
            f"{purpose} needs {name}. Install Peerwell's extra: pip install 'peerwell[notebook]'."
        ) from None


def _is(value: object, library: str, *kinds: str) -> bool:
    module = sys.modules.get(library)
    return isinstance(value, tuple(getattr(module, k) for k in kinds if hasattr(module, k)))


def is_frame(value: object) -> TypeGuard[Frame]:
    return _is(value, "polars", "DataFrame", "LazyFrame") or _is(value, "pandas", "DataFrame")


def as_frame(table: Any, needs: Sequence[str] = (), what: str = "The table") -> "pl.DataFrame":
    """A polars frame from a pandas or polars frame, a dict of columns or a list of dicts.

    NaN, NaT and NA become null, categoricals become their values, and a named index becomes a
    column. Ids that pandas made floats stay so: see `as_ids`. `needs` are required columns.
    """
    import polars as pl
    import polars.selectors as cs

    if hasattr(table, "to_polars"):
        table = table.to_polars()
    if _is(table, "pandas", "DataFrame"):
        frame = pl.DataFrame([_from_pandas(name, c) for name, c in _pandas_columns(table, what)])
    elif isinstance(table, pl.DataFrame | pl.LazyFrame):
        frame = table.lazy().collect()
    elif isinstance(table, Mapping | list):
        try:
            frame = pl.DataFrame(table, infer_schema_length=None, strict=False)
        except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
            raise InputError(f"{what} is not a table: {str(error).splitlines()[0]}") from None
    else:
        raise InputError(f"{what} must be a pandas or polars frame, not {type(table).__name__}.")
    if missing := [name for name in needs if name not in frame.columns]:
        has = ", ".join(frame.columns[:20]) or "none"
        raise InputError(f"{what} has no column {', '.join(missing)}. Its columns: {has}.")
    return frame.with_columns(
        cs.float().fill_nan(None), (cs.categorical() | cs.enum()).cast(pl.String)
    )


def _pandas_columns(table: Any, what: str) -> list[tuple[str, Any]]:
    columns = [(str(name), column) for name, column in table.items()]
    names = [name for name, _ in columns]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{what} has two columns named {twice[0]}. Drop or rename one.")
    levels = [n for n in table.index.names if n is not None and str(n) not in names]
    return [(str(n), table.index.get_level_values(n).to_series()) for n in levels] + columns


def _from_pandas(name: str, column: Any) -> "pl.Series":
    """By way of NumPy or plain values, so that neither pyarrow nor one type a column is needed."""
    import numpy as np
    import polars as pl

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(name, column.to_numpy())
    cells = _cells(column)
    kinds = {type(cell) for cell in cells if cell is not None}
    if list not in kinds or len(kinds) == 1:
        try:
            if kinds == {int, float} and all(c is None or abs(c) < 2**53 for c in cells):
                return pl.Series(name, cells, pl.Float64, strict=False)
            if len(kinds) <= 1:
                return pl.Series(name, cells)
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            pass
    words = [None if c is None else "|".join(map(str, c)) if type(c) is list else c for c in cells]
    return pl.Series(name, [None if word is None else str(word) for word in words], pl.String)


def _cells(column: Any) -> list[Any]:
    """The plain Python values of a pandas column, with None for every kind of gap."""
    gaps = column.isna().tolist()
    return [None if gap else _plain(c) for c, gap in zip(column.tolist(), gaps, strict=True)]


def _plain(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "to_pydatetime"):
        return cell.to_pydatetime(warn=False)
    if isinstance(cell, tuple | set):
        return sorted(cell, key=str) if isinstance(cell, set) else list(cell)
    return cell.tolist() if hasattr(cell, "tolist") else cell


def frame_rows(table: Frame) -> Iterator[dict[str, Any]]:
    """Each row as a dict of plain values, as a JSON or Parquet file would give it."""
    if not _is(table, "pandas", "DataFrame"):
        return as_frame(table).iter_rows(named=True)
    columns = {name: _cells(column) for name, column in _pandas_columns(table, "The table")}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def as_ids(column: "pl.Series") -> "pl.Series":
    """Ids as strings. pandas makes floats of whole numbers with a gap: 12.0 is "12"."""
    import polars as pl

    if column.dtype.is_float() and (column == column.floor()).all():
        if (column.abs() >= (2**24 if column.dtype == pl.Float32 else 2**53)).any():
            raise InputError(f"The ids in {column.name} were rounded as floats. Read them as text.")
        column = column.cast(pl.Int64)
    return column.cast(pl.String)


def filled_ids(column: "pl.Series") -> "pl.Series":
    """As `as_ids`, where every row needs one."""
    if column.dtype.is_nested() or column.has_nulls():
        raise InputError(f"Every row needs one {column.name}. Fill in, split or remove the others.")
    return as_ids(column)


def as_texts(texts: Iterable[Any]) -> list[str]:
    """Texts from a list or a Series. A Series' gap is an empty text, as a file's empty cell is."""
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputError(f"Give a list of texts, not {type(texts).__name__}. For one, give [text].")
    if is_frame(texts):
        raise InputError('Give one column of texts, such as frame["text"], not a whole frame.')
    if _is(texts, "pandas", "Series", "Index"):
        texts = ["" if cell is None else cell for cell in _cells(texts)]
    elif _is(texts, "polars", "Series"):
        texts = ["" if cell is None else cell for cell in texts]
    found = list(texts)
    for number, text in enumerate(found):
        if not isinstance(text, str):
            raise InputError(
                f"Each text must be a string, not {type(text).__name__}. "
                f"Leave out or fill in missing values, as at position {number}."
            )
    return found


def as_numbers(table: Any, what: str) -> Any:
    """A frame's numbers as an array, with NaN for a gap. Anything else is returned as it is."""
    if not is_frame(table):
        return table
    import polars as pl

    frame = as_frame(table.reset_index(drop=True) if hasattr(table, "reset_index") else table)
    for name, kind in frame.schema.items():
        if not (kind.is_numeric() or kind == pl.Boolean):
            raise InputError(f"{what} must be numbers, and the column {name!r} is not. Drop it.")
    return frame.cast(pl.Float64).to_numpy()


class Tabular:
    """A result that says how it becomes a polars frame, and so becomes a pandas one too."""

    __slots__ = ()

    def to_polars(self) -> "pl.DataFrame":
        raise NotImplementedError

    def to_pandas(self) -> Any:
        for name in "pandas", "pyarrow":
            notebook_module(name, "A pandas frame")
        frame = self.to_polars()
        converted = frame.to_pandas()
        for name, kind in frame.schema.items():
            if kind.is_nested():  # lists, where pyarrow would give arrays
                converted[name] = frame[name].to_list()
        return converted


class Rows(list[T], Tabular):
    """A plain list of dataclasses or named tuples of one `kind`, with a column for each field."""

    def __init__(self, items: Iterable[T] = (), kind: type | None = None) -> None:
        super().__init__(items)
        self.kind = kind

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Rows(found, self.kind) if isinstance(index, slice) else found

    def to_polars(self) -> "pl.DataFrame":
        return records_frame(self, self.kind)


class RowsByText(list[list[T]], Tabular):
    """A list of findings for each text. As a frame, `text` is the text's position, from 0."""

    def __init__(self, lists: Iterable[list[T]] = (), kind: type | None = None) -> None:
        super().__init__(lists)
        self.kind = kind

    def to_polars(self) -> "pl.DataFrame":
        import polars as pl

        places = pl.Series("text", [n for n, found in enumerate(self) for _ in found], pl.Int64)
        items = [item for found in self for item in found]
        return records_frame(items, self.kind).insert_column(0, places)


def records_frame(items: Sequence[Any], kind: type | None = None) -> "pl.DataFrame":
    """A row for each dataclass or named tuple. Its `kind` gives an empty frame its columns.

    A record or dict within one is spread out: an estimate `gain` is gain, gain_low and gain_high.
    """
    import polars as pl

    rows = [dict(_spread("", _field_value(item))) for item in items]
    names = dict.fromkeys(name for row in rows for name in row) if rows else _field_names(kind)
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in names}, strict=False)


def _spread(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield name, value
        return
    for key, part in value.items():
        yield from _spread(name if name and key == "value" else f"{name}_{key}".lstrip("_"), part)


def _field_names(kind: type | None) -> list[str]:
    """A kind may name its own columns, properties among them, in `COLUMNS`."""
    if names := getattr(kind, "COLUMNS", None):
        return list(names)
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind) if field.name[0] != "_"]
    return list(getattr(kind, "_fields", ()))


def _field_value(value: Any) -> Any:
    if names := _field_names(type(value)):
        return {name: _field_value(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {str(key): _field_value(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, float) and value != value:
        return None
    if isinstance(value, list | tuple):
        return [_field_value(item) for item in value]
    return _plain(value)
