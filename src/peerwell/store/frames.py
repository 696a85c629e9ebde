"""A query's rows as a data frame."""

import sqlite3
from collections.abc import Mapping

import polars as pl

_ROWS_AT_ONCE = 50_000  # as Python objects, which take many times the room


def as_frame(cursor: sqlite3.Cursor, schema: Mapping[str, type[pl.DataType]]) -> pl.DataFrame:
    chunks = [pl.DataFrame(schema=schema)]
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        chunks.append(pl.DataFrame(list(map(tuple, rows)), schema, orient="row"))
    return pl.concat(chunks)
