"""Which posts are still owed a reading: a first, another by a changed screen, or a careful one."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from peerwell.safety.fingerprints import if_as_shipped
from peerwell.safety.screening.verdicts import Judged, Wording, save_verdicts, stored
from peerwell.store.database import DAY, HAS_WORDS, LISTED, Database, Parameters, as_list
from peerwell.store.flags import screened_words
from peerwell.store.revisions import current_revision

MOST_LIVE = 100  # posts in one call. More would keep it waiting for seconds.
_STILL_NEWS = DAY  # so long after it came, a careful reading of a live post may yet alert

_IN_PASS = "key > :reached AND key <= :goal AND (created_at, key) < (:last_at, :last_key)"


class Pass(NamedTuple):
    """What changed screens have yet to read: of the keys up to `goal`, those before the last."""

    last_at: float
    last_key: int
    reached: int  # the keys up to this one are done
    goal: int


def _wordings(database: Database, source: str, parameters: Parameters = ()) -> list[Wording]:
    sql = f"SELECT key, id, posts.created_at, title, text, tags FROM {source}"
    return [
        Wording(row[0], row[1], row[2], screened_words(row))
        for row in database.execute(sql, parameters)
    ]


def _keys(posts: Sequence[Wording]) -> str:
    return as_list(post.key for post in posts)


def watermark(database: Database) -> int:
    return int(database.value("SELECT screened FROM screening"))


def count_arrivals(database: Database) -> int:
    return int(database.value("SELECT count(*) FROM posts WHERE key > ?", [watermark(database)]))


def arrivals(database: Database, most: int) -> list[Wording]:
    """The next that have words to read or flags to carry, and the last, to raise the watermark."""
    source = f"""posts WHERE key > ? AND ({HAS_WORDS} OR tags != ''
            OR EXISTS (SELECT 1 FROM flags WHERE post_id = posts.id)
            OR key = (SELECT max(key) FROM posts))
        ORDER BY key LIMIT ?"""
    return _wordings(database, source, [watermark(database), most])


@contextmanager
def marking_live(database: Database) -> Iterator[None]:
    """Posts merged within are live. One transaction, so whoever screens them will know."""
    with database.writing():
        before = current_revision(database).latest
        yield
        sql = "INSERT INTO live_posts (key) SELECT key FROM posts WHERE key > ?"
        if database.execute(sql, [before]).rowcount > MOST_LIVE:
            database.execute("UPDATE live_posts SET state = 'bulk' WHERE key > ?", [before])


def live_arrivals(database: Database) -> list[Wording]:
    source = "live_posts CROSS JOIN posts USING (key) WHERE state = 'waiting' ORDER BY key"
    return _wordings(database, source)


def judged_early(database: Database) -> set[int]:
    return set(database.column("SELECT key FROM live_posts WHERE state = 'judged'"))


def save_live(database: Database, judged: Judged) -> None:
    """Flag live posts ahead of their turn. They stay withheld until the watermark passes them."""
    with database.writing():
        adopt_screens(database, judged.fingerprints)
        waiting = database.column(
            f"""UPDATE live_posts SET state = 'judged' WHERE state = 'waiting' AND key {LISTED}
                RETURNING key""",
            [_keys(judged.posts)],
        )
        _save_first(database, judged, set(waiting), waiting)


def save_arrivals(database: Database, judged: Judged, last: int) -> None:
    """Flag the posts next above the watermark, and raise it to `last`."""
    with database.writing():
        if (start := watermark(database)) >= last:  # someone else got there first
            return
        adopt_screens(database, judged.fingerprints)
        sql = "DELETE FROM live_posts WHERE key <= ? RETURNING key, state"
        live = dict(database.execute(sql, [last]).fetchall())
        keys = {it.key for it in judged.posts if it.key > start and live.get(it.key) != "judged"}
        _save_first(database, judged, keys, keys & live.keys())
        database.execute("UPDATE screening SET screened = ?", [last])


def _save_first(database: Database, judged: Judged, keys: set[int], live: Collection[int]) -> None:
    fresh = stored(database, [post for post in judged.posts if post.key in keys])
    save_verdicts(database, judged, fresh, live, arriving=True)
    if not judged.careful:
        _note_skimmed(database, fresh)
        sql = f"UPDATE skimmed_posts SET live_at = ? WHERE key {LISTED}"
        database.execute(sql, [time.time(), as_list(live)])


def _in_force(database: Database) -> dict[str, str]:
    return dict(database.execute("SELECT kind, fingerprint FROM screen_passes").fetchall())


def is_up_to_date(database: Database) -> bool:
    """Whether it is plain, with no model loaded, that no changed screen owes a pass."""
    return _in_force(database) == if_as_shipped(database) and not passes_owed(database)


def adopt_screens(database: Database, fingerprints: Mapping[str, str]) -> None:
    """Make these the screens in force. A new or changed one owes a pass over the earlier posts."""
    if (known := _in_force(database)) == fingerprints:
        return
    with database.writing():
        for kind in known.keys() - fingerprints.keys():
            database.execute("DELETE FROM screen_passes WHERE kind = ?", [kind])
        database.execute_many(
            """INSERT OR REPLACE INTO screen_passes (kind, fingerprint, reached, goal)
               SELECT ?, ?, 0, max(screened,
                   (SELECT coalesce(max(key), 0) FROM live_posts WHERE state = 'judged'))
               FROM screening""",
            fingerprints.items() - known.items(),
        )


def passes_owed(database: Database) -> dict[Pass, dict[str, str]]:
    """Each with the fingerprints of the screens that share it, by kind."""
    found: dict[Pass, dict[str, str]] = {}
    for kind, fingerprint, *owed in database.execute(
        """SELECT kind, fingerprint, last_at, last_key, reached, goal
           FROM screen_passes WHERE reached < goal"""
    ):
        found.setdefault(Pass(*owed), {})[kind] = fingerprint
    return found


def count_in(database: Database, owed: Pass) -> int:
    return int(database.value(f"SELECT count(*) FROM posts WHERE {_IN_PASS}", owed._asdict()))


def next_in(database: Database, owed: Pass, most: int) -> list[Wording]:
    source = f"""posts INDEXED BY posts_by_time WHERE {_IN_PASS}
        ORDER BY created_at DESC, key DESC LIMIT :most"""
    return _wordings(database, source, owed._asdict() | {"most": most})


def save_pass(database: Database, owed: Pass, judged: Judged, last: Wording | None) -> None:
    """Add changed screens' flags, and go on after `last`, or end. No flag is lifted."""
    with database.writing():
        if passes_owed(database).get(owed) != judged.fingerprints:  # someone else got there first
            return
        posts = stored(database, judged.posts)
        save_verdicts(database, judged, posts)
        _note_skimmed(database, posts)
        place = (last.at, last.key, owed.reached) if last else (0, 0, owed.goal)
        database.execute(
            f"UPDATE screen_passes SET last_at = ?, last_key = ?, reached = ? WHERE kind {LISTED}",
            [*place, as_list(judged.fingerprints)],
        )


def _note_skimmed(database: Database, posts: Sequence[Wording]) -> None:
    database.execute_many(
        "INSERT OR IGNORE INTO skimmed_posts (key, created_at) VALUES (?, ?)",
        ((post.key, post.at) for post in posts if post.words),
    )


def count_skimmed(database: Database) -> int:
    return int(database.value("SELECT count(*) FROM skimmed_posts"))


def count_readable(database: Database) -> int:
    sql = "SELECT (SELECT count(*) FROM posts) - count(*) FROM posts WHERE title = '' AND text = ''"
    return int(database.value(sql))


def newest_skimmed(database: Database, most: int) -> list[Wording]:
    source = "skimmed_posts s CROSS JOIN posts USING (key) ORDER BY s.created_at DESC LIMIT ?"
    return _wordings(database, source, [most])


def in_doubt(database: Database) -> list[Wording]:
    """The posts with a firm, open flag that a changed screen's quick reading did not raise."""
    source = """skimmed_posts CROSS JOIN posts USING (key) WHERE key IN (
        SELECT post_key FROM flags f JOIN screen_passes s USING (kind)
        WHERE f.fingerprint != s.fingerprint AND decision = '' AND NOT provisional)"""
    return _wordings(database, source)


def save_careful(database: Database, judged: Judged) -> None:
    """Replace quick verdicts, unless a screen has changed meanwhile."""
    with database.writing():
        if _in_force(database) != judged.fingerprints:
            return
        rows = database.execute(
            f"DELETE FROM skimmed_posts WHERE key {LISTED} RETURNING key, live_at > ?",
            [_keys(judged.posts), time.time() - _STILL_NEWS],
        )
        live = [key for key, is_news in rows.fetchall() if is_news]
        save_verdicts(database, judged, stored(database, judged.posts), live)
