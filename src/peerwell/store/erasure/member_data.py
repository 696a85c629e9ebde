"""Finds where the store names members, and reads what it holds about one or all of them."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from peerwell.store.database import Database, as_time

# Tables are found by these column names, so a new table that uses one is covered as it stands.
_OWNERS = ("member", "author")
_OTHERS = ("recipient", "other")
# Threads and an import's undo repeat other tables. A block is stored both ways round, so it would
# tell who blocked them.
_NOT_EXPORTED = ("threads", "blocks", "undo_posts", "undo_rows")
_TIME = re.compile(r"(\w+_)?at|as_of|since|earliest|latest")
_INTERNAL = re.compile(r"key|position|asked_by|\w+_hash")


class Place(NamedTuple):
    table: str
    column: str
    condition: str = "1"

    @property
    def rows(self) -> str:
        """SQL for the rows that name the member given as its one parameter."""
        return f"FROM {self.table} WHERE {self.column} = ? AND {self.condition}"


def places(database: Database, schema: str = "main") -> list[Place]:
    """Every column that holds members' ids, in the store or in the "temp" tables of an import."""
    columns = database.execute(
        f"""SELECT t.name, c.name FROM {schema}.sqlite_schema t, pragma_table_info(t.name, ?) c
            WHERE t.type = 'table' ORDER BY 1, 2""",
        [schema],
    )
    found = [Place(table, column) for table, column in columns if column in _OWNERS + _OTHERS]
    if schema == "main":
        found += [Place("members", "id"), Place("dismissals", "item", "kind = 'people'")]
    return found


def named_members(database: Database, schema: str = "main") -> set[str]:
    return {
        member
        for table, column, condition in places(database, schema)
        for member in database.column(f"SELECT DISTINCT {column} FROM {table} WHERE {condition}")
        if member
    }


def is_known(database: Database, member: str) -> bool:
    """True also of someone who has only signed up, read or been barred."""
    return any(database.value(f"SELECT 1 {place.rows}", [member]) for place in places(database))


def member_record(database: Database, member: str) -> dict[str, list[dict[str, Any]]]:
    """By table, without who wrote to them, blocked them, or judged or labelled their posts."""
    of_posts = "IN (SELECT id FROM posts WHERE author = ?)"
    queries = {
        place.table: f"SELECT * {place.rows}"
        for place in places(database)
        if place.column in _OWNERS and place.table not in _NOT_EXPORTED
    } | {
        "members": "SELECT * FROM members WHERE id = ?",
        "ties_received": "SELECT created_at, channel FROM posts WHERE recipient = ?",
        "flags": "SELECT post_id, kind, score, decision FROM flags WHERE author = ?",
        "flag_decisions": """SELECT post_id, kind, decision, at FROM flag_decisions
            WHERE post_id IN (SELECT post_id FROM flags WHERE author = ?)""",
        "labels": f"""SELECT source AS post_id, p.name AS project, option FROM label_items i
            JOIN label_answers a ON a.item = i.serial JOIN label_projects p ON p.id = i.project
            WHERE post_key IS NOT NULL AND source {of_posts}""",
        "audit": "SELECT at, action FROM audit WHERE target = ?",
    }
    with database.reading():
        return {
            name: [_readable(dict(row)) for row in database.execute(sql, [member])]
            for name, sql in sorted(queries.items())
        }


def thread_keys(database: Database) -> Iterator[list[int]]:
    """Each thread's posts in order, less those of members who opted out or were barred."""
    rows = database.execute(
        """SELECT thread_id, key FROM posts WHERE recipient = ''
           AND author NOT IN (SELECT member FROM restrictions)
           ORDER BY thread_id, created_at, position"""
    )
    for _, posts in groupby(rows, itemgetter(0)):
        yield [key for _, key in posts]


def groups_of_post(database: Database, key: int) -> list[str]:
    return database.column("SELECT group_id FROM post_groups WHERE post_key = ?", [key])


def names_to_scrub(database: Database) -> set[str]:
    """Ids count as names, unless they are numbers."""
    names = database.column("SELECT id FROM members UNION SELECT name FROM members")
    return {name for name in names if not name.isdecimal()}


def _readable(row: dict[str, Any]) -> dict[str, Any]:
    return {
        name: as_time(value) if value is not None and _TIME.fullmatch(name) else value
        for name, value in row.items()
        if not _INTERNAL.fullmatch(name)
    }
