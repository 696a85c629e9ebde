"""Who posted in and joined which group, and when, as frames. Times are in seconds."""

import polars as pl

from peerwell.store.database import Database
from peerwell.store.evidence import FIRST_POST_IS_KNOWN
from peerwell.store.flags import withheld_keys

_TEXT, _WHOLE = pl.String(), pl.Int64()


def public_posts(database: Database) -> pl.DataFrame:
    """`group, member, thread, at, opens, withheld`: a row for a post in each group, or in none."""
    posts = _frame(
        database,
        # The index covers these columns, so no text is read.
        "posts INDEXED BY posts_by_thread WHERE thread_id > ''",
        key=("key", _WHOLE),
        member=("nullif(author, '')", _TEXT),
        thread=("thread_id", _TEXT),
        at=_microseconds("created_at"),
    )
    groups = _frame(database, "post_groups", key=("post_key", _WHOLE), group=("group_id", _TEXT))
    openers = _frame(database, "threads", key=("opening_key", _WHOLE))["key"]
    withheld = pl.Series(list(withheld_keys(database)), dtype=_WHOLE)
    return posts.join(groups, on="key", how="left", maintain_order="left").select(
        "group",
        "member",
        "thread",
        _seconds("at"),
        opens=pl.col("key").is_in(openers.implode()),
        withheld=pl.col("key").is_in(withheld.implode()),
    )


def sign_ups(database: Database) -> pl.DataFrame:
    """`member, at`."""
    found = _frame(database, "sign_ups", member=("member", _TEXT), at=_microseconds("at"))
    return found.with_columns(_seconds("at"))


def maybe_old_hands(database: Database) -> list[str]:
    """Members with no sign-up, who may have posted before the export begins."""
    return database.column(
        f"""SELECT id FROM members m
            WHERE id NOT IN (SELECT member FROM sign_ups) AND NOT {FIRST_POST_IS_KNOWN}"""
    )


def memberships(database: Database) -> pl.DataFrame:
    """`group, member, earliest, latest`."""
    return _frame(
        database,
        "memberships",
        group=("group_id", _TEXT),
        member=("member", _TEXT),
        earliest=_microseconds("earliest"),
        latest=_microseconds("latest"),
    ).with_columns(_seconds("earliest"), _seconds("latest"))


def _frame(database: Database, source: str, **columns: tuple[str, pl.DataType]) -> pl.DataFrame:
    """Each column comes as one JSON list, which spares a Python object for every cell."""
    lists = ", ".join(f"json_group_array({sql})" for sql, _ in columns.values())
    row = database.execute(f"SELECT {lists} FROM {source}").fetchone()
    return pl.DataFrame(
        pl.Series([written]).str.json_decode(pl.List(kind))[0].alias(name)
        for written, (name, (_, kind)) in zip(row, columns.items(), strict=True)
    )


def _microseconds(column: str) -> tuple[str, pl.DataType]:
    """SQLite may round a fraction when it writes one as JSON."""
    return f"CAST({column} * 1e6 + 0.5 AS INTEGER)", _WHOLE


def _seconds(column: str) -> pl.Expr:
    return pl.col(column) // 1_000_000 + pl.col(column) % 1_000_000 / 1e6
