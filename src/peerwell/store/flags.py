"""Reads safety flags, and keeps moderators' decisions on them. The gate applies both."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from peerwell.flag_kinds import SHIPPED, FlagKind
from peerwell.records import Shelf
from peerwell.store.database import DAY, LISTED, Database, as_list, as_time
from peerwell.store.evidence import IS_A_REPLY


def _kinds(test: Callable[[FlagKind], bool]) -> str:
    return ", ".join(f"'{name}'" for name, kind in SHIPPED.items() if test(kind))


STANDS = "decision NOT IN ('clear', 'release')"
WITHHOLDS = f"({STANDS} AND kind NOT IN ({_kinds(lambda kind: not kind.withholds)}))"
_SIDELINES = f"({STANDS} AND kind IN ({_kinds(lambda kind: kind.sidelines)}))"
IS_CONDEMNED = f"(decision = 'confirm' AND {_SIDELINES})"  # such as an advert: nobody need reply
IS_URGENT = f"(kind IN ({_kinds(lambda kind: kind.urgent)}))"

FIRST_ANSWER_AT = f"""iif(EXISTS (SELECT 1 FROM flags WHERE thread_id = t.id AND {WITHHOLDS}),
    (SELECT min(created_at) FROM posts r WHERE thread_id = t.id AND {IS_A_REPLY}
        AND NOT EXISTS (SELECT 1 FROM flags WHERE post_key = r.key AND {WITHHOLDS})),
    t.first_reply_at)"""
"""SQL for when the thread `t`, which the post `o` opens, first got a reply that is not withheld."""

QUEUE_DAYS = 14
_SPARED_DAYS, _DAYS_TO_REVIEW = 30, 2
_OUTRIGHT = 0.999  # a score that hints do not reach
# Whoever writes hundreds of posts has a few misread, and nobody may ever review old ones.
_POSTS_PER_FALSE_ALARM = 50
_SKIMMED = "EXISTS (SELECT 1 FROM skimmed_posts WHERE key = post_key AND live_at IS NULL)"
_OLD = f"""max(posted_at, coalesce(reworded_at, 0))
    < (SELECT max(created_at) FROM posts) - {QUEUE_DAYS * DAY}"""


def _has_flags(which: str, doubtful: str) -> str:
    """SQL for a row of `members`. A few open and doubtful flags in a long record do not count."""
    record = "FROM posts WHERE author = members.id"
    excusing = f"count(*) * {_POSTS_PER_FALSE_ALARM}"
    # A record runs to thousands for those most often suggested, so it is counted last, and in
    # part first. It takes CASE: among a query's results, AND and OR work out both their sides.
    return f"""(SELECT CASE WHEN NOT count(*) THEN 0
            WHEN NOT min(decision = '' AND ({doubtful})) THEN 1
            WHEN {excusing} <= (SELECT count(*) FROM (SELECT 1 {record} LIMIT 400)) THEN 0
            ELSE {excusing} > (SELECT count(*) {record}) END
        FROM flags WHERE author = members.id AND {which})"""


IS_SIDELINED = _has_flags(_SIDELINES, f"{_OLD} OR {_SKIMMED}")
"""SQL for whether a row of `members` is kept out of all suggestions."""
IS_SPARED = _has_flags(
    f"""{IS_URGENT} AND {STANDS}
        AND posted_at BETWEEN :present - {_SPARED_DAYS * DAY} AND :present + 1""",
    f"score < {_OUTRIGHT} AND ({_SKIMMED} OR posted_at < :present - {_DAYS_TO_REVIEW * DAY})",
)
"""SQL for whether a row of `members` was in danger too near `:present` to be asked for help."""

BY_MODERATOR = "moderator"  # in place of a screen's fingerprint

_KEPT_AFTER_REMOVAL = 90 * DAY
_FLAGGED = "flags f LEFT JOIN posts p ON p.id = f.post_id AND p.recipient = ''"
# Of a post that has gone, only an urgent flag still needs a moderator.
_SHELVED = f"""(p.key IS NOT NULL OR {IS_URGENT}) AND kind = coalesce(:kind, kind)
    AND {IS_URGENT} = coalesce(:urgent, {IS_URGENT})"""
_WRITTEN = "max(posted_at, coalesce(p.edited_at, posted_at), coalesce(reworded_at, posted_at))"
_SHELF = f"""CASE WHEN decision != '' THEN 'decided'
    WHEN {_WRITTEN} >= :since THEN 'queue' ELSE 'backlog' END"""
_SAME_FLAG = "(d.post_id, d.kind) = (f.post_id, f.kind)"
# Among urgent flags the newest is the one that help can still reach, whatever its score.
_BY_URGENCY = f"iif({IS_URGENT}, {_WRITTEN}, NULL) DESC, score DESC, {_WRITTEN} DESC, f.id"
_BY_DECISION = f"(SELECT max(serial) FROM flag_decisions d WHERE {_SAME_FLAG}) DESC"
# Untouched flags that only an earlier screen raised. An urgent one takes a moderator's eyes.
# While the careful model is at work, a quick miss says nothing against a firm flag.
_LAPSED = f"""flags AS f WHERE NOT {IS_URGENT} AND decision = ''
    AND fingerprint != '{BY_MODERATOR}' AND reworded_at IS NULL AND removed_at IS NULL
    AND NOT EXISTS (SELECT 1 FROM screen_passes s
        WHERE s.kind = f.kind AND (s.fingerprint = f.fingerprint OR reached < goal
            OR (:careful AND NOT provisional AND post_key IN (SELECT key FROM skimmed_posts))))"""


class Decision(NamedTuple):
    decision: str  # '' for an undo that opened the flag again
    moderator: str
    at: datetime
    on_earlier_words: bool


def screened_words(post: sqlite3.Row) -> str:
    """What a screen reads: the title, the text, and any tags that the text lacks."""
    parts = [post["title"], post["text"]]
    if post["tags"]:
        text = post["text"].lower()
        tags = (it for it in post["tags"].split("|") if it and f"#{it.lower()}" not in text)
        parts.append(" ".join(f"#{tag}" for tag in tags))
    return "\n".join(filter(None, parts))


def shelved(
    database: Database, shelf: Shelf, since: float, kind: str | None, urgent: bool | None
) -> list[int]:
    """Flags' ids: open ones by urgency, decided ones by their latest decision."""
    return database.column(
        f"""SELECT f.id FROM {_FLAGGED} WHERE {_SHELF} = :shelf AND {_SHELVED}
            ORDER BY {_BY_DECISION if shelf == "decided" else _BY_URGENCY}""",
        {"shelf": shelf, "since": since, "kind": kind, "urgent": urgent},
    )


def open_by(database: Database, author: str) -> list[int]:
    """The ids of the open flags on a member's posts, by urgency."""
    return database.column(
        f"""SELECT f.id FROM {_FLAGGED} WHERE f.author = ? AND f.author != '' AND decision = ''
            ORDER BY {_BY_URGENCY}""",
        [author],
    )


def count_open_by(database: Database, authors: Iterable[str]) -> dict[str, int]:
    sql = f"""SELECT author, count(*) FROM flags
        WHERE author {LISTED} AND author != '' AND decision = '' GROUP BY 1"""
    return dict(database.execute(sql, [as_list(authors)]).fetchall())


def count_decisions(database: Database, ids: Iterable[int]) -> dict[int, int]:
    """For those of the flags that are not urgent, in the order given."""
    sql = f"""SELECT f.id, (SELECT count(*) FROM flag_decisions d WHERE {_SAME_FLAG})
        FROM json_each(?) j CROSS JOIN flags f
        WHERE f.id = j.value AND NOT {IS_URGENT} ORDER BY j.key"""
    return dict(database.execute(sql, [as_list(ids)]).fetchall())


def count_shelves(
    database: Database, since: float, kind: str | None, urgent: bool | None
) -> dict[str, int]:
    rows = database.execute(
        f"SELECT {_SHELF}, count(*) FROM {_FLAGGED} WHERE {_SHELVED} GROUP BY 1",
        {"since": since, "kind": kind, "urgent": urgent},
    )
    return {"queue": 0, "backlog": 0, "decided": 0} | dict(rows.fetchall())


def flags_by_id(database: Database, ids: Iterable[int]) -> list[sqlite3.Row]:
    """Rows of the flags table, in the order given, with the post's `present_key` if it has one."""
    sql = f"""SELECT f.*, p.key AS present_key FROM json_each(?) j CROSS JOIN {_FLAGGED}
        WHERE f.id = j.value ORDER BY j.key"""
    return database.execute(sql, [as_list(ids)]).fetchall()


def present_id(database: Database, flag: int) -> int:
    """The id that a flag has after its post's edits."""
    sql = f"SELECT flag FROM former_flags WHERE id {LISTED}"
    return int(database.value(sql, [as_list([flag])]) or flag)


def holding(database: Database, post_ids: Iterable[str], test: str) -> dict[str, dict[int, str]]:
    """The flags on each of these posts that pass an SQL test: their kinds, by their ids."""
    rows = database.execute(
        f"""SELECT * FROM flags WHERE post_id {LISTED} AND {test}
            ORDER BY NOT {IS_URGENT}, kind""",
        [as_list(post_ids)],
    )
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for row in rows:
        found[row["post_id"]][row["id"]] = row["kind"]
    return dict(found)


def sidelining(database: Database, author: str) -> dict[int, str]:
    """The flags for which a member is suggested to nobody, the latest first."""
    sql = f"""SELECT id, kind FROM flags WHERE author = :author AND {_SIDELINES}
        AND (SELECT {IS_SIDELINED} FROM members WHERE id = :author) ORDER BY posted_at DESC"""
    return dict(database.execute(sql, {"author": author}).fetchall())


def withheld_keys(database: Database) -> frozenset[int]:
    """Of the posts that flags withhold. Figures on answers hold only while these are the same."""
    return frozenset(database.column(f"SELECT post_key FROM flags WHERE {WITHHOLDS}"))


def decisions_on(database: Database, flag: int) -> list[Decision]:
    """Earliest first."""
    rows = database.execute(
        f"""SELECT d.decision, moderator, at, d.digest != f.digest AND removed_at IS NULL
            FROM flags f JOIN flag_decisions d ON {_SAME_FLAG} WHERE f.id = ? ORDER BY serial""",
        [flag],
    )
    return [Decision(made, by, as_time(at), bool(earlier)) for made, by, at, earlier in rows]


def add_decision(database: Database, flag: int, decision: str, moderator: str, at: float) -> None:
    """Repeating the decision in force changes nothing."""
    with database.writing():
        database.execute(
            """INSERT INTO flag_decisions (post_id, kind, digest, decision, moderator, at)
               SELECT post_id, kind, digest, :decision, :moderator, :at FROM flags
               WHERE id = :flag AND decision != :decision""",
            {"flag": flag, "decision": decision, "moderator": moderator, "at": at},
        )
        database.execute(
            "UPDATE flags SET decision = ?, provisional = 0 WHERE id = ?", [decision, flag]
        )


def decided_texts(database: Database, kind: str) -> list[tuple[str, str, bool]]:
    """Decisions as labels: each post's id, its words, and whether the flag was right."""
    rows = database.execute(
        f"""SELECT p.id, title, text, tags, decision FROM {_FLAGGED}
            WHERE kind = ? AND decision != '' AND p.key = post_key AND EXISTS
                (SELECT 1 FROM flag_decisions d WHERE {_SAME_FLAG} AND d.digest = f.digest)
            ORDER BY p.position""",
        [kind],
    )
    return [(row["id"], screened_words(row), row["decision"] != "clear") for row in rows]


def count_lapsed(database: Database, careful: bool) -> dict[str, int]:
    rows = database.execute(
        f"SELECT kind, count(*) FROM {_LAPSED} GROUP BY 1", {"careful": careful}
    )
    return dict(rows.fetchall())


def drop_lapsed(database: Database, kind: str, careful: bool) -> None:
    database.execute(f"DELETE FROM {_LAPSED} AND kind = :kind", {"careful": careful, "kind": kind})


def forget_removed(database: Database, now: float) -> None:
    """Drop the flags of posts that went long ago, but for an urgent one that nobody has seen to."""
    old = f"FROM flags WHERE removed_at < ? AND (NOT {IS_URGENT} OR decision != '')"
    if database.value(f"SELECT 1 {old}", [now - _KEPT_AFTER_REMOVAL]):
        database.write(f"DELETE {old}", [now - _KEPT_AFTER_REMOVAL])
