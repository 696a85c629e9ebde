"""Reads safety flags, and keeps moderators' decisions on them. The gate applies both."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from peerwell.store.database import LISTED, Database, as_list, as_time

CRISIS = "crisis"
WITHHOLDS = "decision NOT IN ('clear', 'release')"

Shelf = Literal["queue", "backlog", "decided"]

_FLAGGED = "flags f CROSS JOIN posts p ON p.key = f.post_key"
_WRITTEN = "max(p.created_at, coalesce(p.edited_at, p.created_at))"
_SHELF = f"""CASE WHEN decision != '' THEN 'decided'
    WHEN {_WRITTEN} >= :since THEN 'queue' ELSE 'backlog' END"""
_SAME_WORDS = "(d.post_id, d.kind, d.digest) = (f.post_id, f.kind, f.digest)"
_BY_URGENCY = f"kind != '{CRISIS}', score DESC, {_WRITTEN} DESC, f.id"
_BY_DECISION = f"(SELECT max(serial) FROM flag_decisions d WHERE {_SAME_WORDS}) DESC"


class Decision(NamedTuple):
    decision: str
    moderator: str
    at: datetime


def screened_words(post: sqlite3.Row) -> str:
    """What a screen reads: the title, the text, and any tags that the text lacks."""
    text = post["text"].lower()
    tags = (f"#{tag}" for tag in post["tags"].split("|") if tag and f"#{tag.lower()}" not in text)
    return "\n".join(filter(None, [post["title"], post["text"], " ".join(tags)]))


def shelved(database: Database, shelf: Shelf, since: float, kind: str | None = None) -> list[int]:
    """Flags' ids: open ones by urgency, decided ones by their latest decision."""
    return database.column(
        f"""SELECT f.id FROM {_FLAGGED} WHERE {_SHELF} = :shelf AND kind = coalesce(:kind, kind)
            ORDER BY {_BY_DECISION if shelf == "decided" else _BY_URGENCY}""",
        {"shelf": shelf, "since": since, "kind": kind},
    )


def count_shelves(database: Database, since: float, kind: str | None = None) -> dict[str, int]:
    rows = database.execute(
        f"SELECT {_SHELF}, count(*) FROM {_FLAGGED} WHERE kind = coalesce(:kind, kind) GROUP BY 1",
        {"since": since, "kind": kind},
    )
    return {"queue": 0, "backlog": 0, "decided": 0} | dict(rows.fetchall())


def flags_by_id(database: Database, ids: Iterable[int]) -> list[sqlite3.Row]:
    """Rows of the flags table, in the order given."""
    sql = "SELECT f.* FROM json_each(?) j JOIN flags f ON f.id = j.value ORDER BY j.key"
    return database.execute(sql, [as_list(ids)]).fetchall()


def withholding(database: Database, post_ids: Iterable[str]) -> dict[str, dict[int, str]]:
    """The flags that keep each of these posts from members: their kinds, by their ids."""
    rows = database.execute(
        f"""SELECT * FROM flags WHERE post_id {LISTED} AND {WITHHOLDS}
            ORDER BY kind != '{CRISIS}', kind""",
        [as_list(post_ids)],
    )
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for row in rows:
        found[row["post_id"]][row["id"]] = row["kind"]
    return dict(found)


def decisions_on(database: Database, flag: int) -> list[Decision]:
    """Earliest first. The last is in force."""
    rows = database.execute(
        f"""SELECT d.decision, moderator, at FROM flags f JOIN flag_decisions d ON {_SAME_WORDS}
            WHERE f.id = ? ORDER BY serial""",
        [flag],
    )
    return [Decision(decision, moderator, as_time(at)) for decision, moderator, at in rows]


def add_decision(database: Database, flag: int, decision: str, moderator: str, at: float) -> None:
    """Repeating the decision in force changes nothing."""
    with database.writing():
        database.execute(
            """INSERT INTO flag_decisions (post_id, kind, digest, decision, moderator, at)
               SELECT post_id, kind, digest, :decision, :moderator, :at FROM flags
               WHERE id = :flag AND decision != :decision""",
            {"flag": flag, "decision": decision, "moderator": moderator, "at": at},
        )
        database.execute("UPDATE flags SET decision = ? WHERE id = ?", [decision, flag])


def decided_texts(database: Database, kind: str) -> list[tuple[str, str, bool]]:
    """Decisions as labels: each post's id, its words, and whether the flag was right."""
    rows = database.execute(
        f"""SELECT p.id, title, text, tags, decision FROM {_FLAGGED}
            WHERE kind = ? AND decision != '' ORDER BY p.position""",
        [kind],
    )
    return [(row["id"], screened_words(row), row["decision"] != "clear") for row in rows]
