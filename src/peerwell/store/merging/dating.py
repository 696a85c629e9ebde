"""Puts right the times that cannot be true, and settles the order of posts that share a time."""

import json
import re
import time
from operator import gt, lt

from peerwell.store.database import DAY, Database
from peerwell.store.merging.derived import LIKE_AN_OPENER
from peerwell.store.merging.staging import Staged, stage_again

_EARLIEST = 315_532_800  # 1980. An earlier date is what a program writes when it has none.
CREDIBLE = "created_at BETWEEN :earliest AND :latest"
_CLOCK_DRIFT_SECONDS = 300
_NUMBERED = re.compile(r"\D*(\d{1,19})")


def credible_times() -> dict[str, float]:
    """The parameters of `CREDIBLE`. A time with no zone can be a day ahead."""
    return {"earliest": _EARLIEST, "latest": time.time() + DAY}


def mend_times(database: Database, staged: Staged, live: bool) -> None:
    """A time in the future would outrank every later post, edit and deletion."""
    now = time.time()
    bounds = credible_times()
    if not live:
        stage_again(database, "(created_at < :earliest OR created_at > :latest)", bounds)
    mended = database.column(
        f"SELECT id FROM incoming WHERE NOT {CREDIBLE} OR edited_at > :latest", bounds
    )
    for table in "incoming", "withdrawals":
        sql = f"UPDATE {table} SET edited_at = NULL WHERE edited_at > ?"
        database.execute(sql, [now + _CLOCK_DRIFT_SECONDS])
    if mended:
        _redate(database, bounds | {"now": now})
        staged.notices.append(
            f"Posts dated in the future or before 1980: {len(mended):,}, such as {mended[0]}. "
            "Each was dated by its thread, or else by the posts that came with it."
        )


def _redate(database: Database, given: dict[str, float]) -> None:
    """By the stored time; else by its thread's first if it opens it, or last; else by the rest."""
    database.execute(
        f"""WITH doubted AS (SELECT thread_id FROM incoming WHERE NOT {CREDIBLE}),
            together AS (
                SELECT id, thread_id, parent_id, title, created_at FROM incoming
                WHERE thread_id IN doubted UNION ALL
                SELECT id, thread_id, parent_id, title, created_at FROM posts
                WHERE thread_id IN doubted AND thread_id != ''),
            spans AS MATERIALIZED (SELECT DISTINCT thread_id,
                    first_value(id) OVER thread AS opener,
                    min(created_at) FILTER (WHERE {CREDIBLE}) OVER thread AS first,
                    max(created_at) FILTER (WHERE {CREDIBLE}) OVER thread AS last
                FROM together WINDOW thread AS (PARTITION BY thread_id
                    ORDER BY {LIKE_AN_OPENER}, iif(id GLOB '*[^0-9]*', 0, id + 0), NOT {CREDIBLE}
                    ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)),
            file AS MATERIALIZED (SELECT min(created_at) AS first, max(created_at) AS last
                FROM incoming WHERE {CREDIBLE})
            UPDATE incoming SET created_at = coalesce(
                (SELECT created_at FROM posts WHERE id = incoming.id AND {CREDIBLE}),
                iif(id = opener, spans.first - 1, spans.last + 1),
                iif(created_at < :earliest, file.first, file.last),
                (SELECT max(created_at) FROM posts WHERE {CREDIBLE}), :now)
            FROM spans, file WHERE spans.thread_id = incoming.thread_id AND NOT {CREDIBLE}""",
        given,
    )


def settle_order(database: Database) -> None:
    """Posts of one thread and time are stored in the order of their parents, ids and rows."""
    ties = database.column(
        """SELECT json_group_array(json_array(serial, id, parent_id)) FROM incoming
           WHERE thread_id != '' AND created_at IN (
               SELECT created_at FROM incoming GROUP BY created_at HAVING count(*) > 1)
           GROUP BY thread_id, created_at HAVING count(*) > 1"""
    )
    backwards = bool(ties) and _is_newest_first(database)
    moves: list[tuple[int, int]] = []
    for tie in ties:
        listed = sorted(map(tuple, json.loads(tie)))
        settled = _parents_first(_by_number(listed) or listed[:: -1 if backwards else 1])
        moves += [(new, old) for (new, *_), old in zip(listed, settled, strict=True) if new != old]
    database.execute_many("UPDATE incoming SET serial = -?1 WHERE serial = ?2", moves)
    database.execute("UPDATE incoming SET serial = -serial WHERE serial < 0")


_Listed = list[tuple[int, str, str]]  # each post's serial, id and parent


def _is_newest_first(database: Database) -> bool:
    times = database.column("SELECT created_at FROM incoming ORDER BY serial")
    return sum(map(gt, times, times[1:])) > sum(map(lt, times, times[1:]))


def _by_number(posts: _Listed) -> _Listed:
    """Empty unless every id is a number, perhaps after letters."""
    numbers = {id_: int(found[1]) for _, id_, _ in posts if (found := _NUMBERED.fullmatch(id_))}
    return sorted(posts, key=lambda post: numbers[post[1]]) if len(numbers) == len(posts) else []


def _parents_first(posts: _Listed) -> list[int]:
    waiting = {id_: (serial, parent) for serial, id_, parent in posts}
    serials: list[int] = []
    for _, id_, _ in posts:
        line = []
        while id_ in waiting:
            serial, id_ = waiting.pop(id_)
            line.append(serial)
        serials += reversed(line)
    return serials
