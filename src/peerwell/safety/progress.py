"""How far the screens have read, and the flags that they raise."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from peerwell.flag_kinds import URGENT
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.flags import BY_MODERATOR, IS_URGENT, STANDS, screened_words
from peerwell.store.revisions import current_revision

_ANY_KEY = 2**63 - 1
# Given a post's key and the flag's digest, kind, score and fingerprint.
_NEW_FLAG = """INSERT INTO flags (post_key, digest, kind, score, fingerprint, decision,
        post_id, author, author_name, thread_id, posted_at)
    SELECT ?1, ?2, ?3, ?4, ?5, '', p.id, author, coalesce(m.name, ''), thread_id, created_at
    FROM posts p LEFT JOIN members m ON m.id = author WHERE key = ?1"""
_DECIDED_ON_WORDS = """SELECT decision FROM flag_decisions d
    WHERE (d.post_id, d.kind, d.digest) = ({}) ORDER BY serial DESC LIMIT 1"""


class Wording(NamedTuple):
    key: int
    post_id: str
    words: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.words.encode()).hexdigest()


class Verdicts(NamedTuple):
    """What one screen made of a batch of posts."""

    kind: str
    fingerprint: str
    threshold: float
    scores: Sequence[float]


class Pass(NamedTuple):
    """The keys that a changed screen has yet to read: above `reached`, up to `goal`."""

    kind: str
    fingerprint: str
    reached: int
    goal: int


def watermark(database: Database) -> int:
    return int(database.value("SELECT screened FROM screening"))


def count_between(database: Database, after: int, last: int = _ANY_KEY) -> int:
    sql = "SELECT count(*) FROM posts WHERE key > ? AND key <= ?"
    return int(database.value(sql, [after, last]))


def wordings(database: Database, after: int, most: int, last: int = _ANY_KEY) -> list[Wording]:
    rows = database.execute(
        """SELECT key, id, title, text, tags FROM posts
           WHERE key > ? AND key <= ? ORDER BY key LIMIT ?""",
        [after, last, most],
    )
    return [Wording(row["key"], row["id"], screened_words(row)) for row in rows]


@contextmanager
def marking_live(database: Database) -> Iterator[None]:
    """Posts merged within are live. One transaction, so whoever screens them will know."""
    with database.writing():
        before = current_revision(database).latest
        yield
        database.execute(
            "INSERT INTO live_posts (key) SELECT key FROM posts WHERE key > ?", [before]
        )


def adopt_screens(database: Database, fingerprints: Mapping[str, str]) -> None:
    """Make these the screens in force. A new or changed one owes a pass over the earlier posts."""
    known = dict(database.execute("SELECT kind, fingerprint FROM screen_passes").fetchall())
    if known == fingerprints:
        return
    with database.writing():
        for kind in known.keys() - fingerprints.keys():
            database.execute("DELETE FROM screen_passes WHERE kind = ?", [kind])
        database.execute_many(
            "INSERT OR REPLACE INTO screen_passes (kind, fingerprint, reached, goal) "
            "SELECT ?, ?, 0, screened FROM screening",
            fingerprints.items() - known.items(),
        )


def passes_owed(database: Database) -> list[Pass]:
    rows = database.execute(
        "SELECT kind, fingerprint, reached, goal FROM screen_passes WHERE reached < goal"
    )
    return [Pass(*row) for row in rows]


def save_arrivals(
    database: Database, posts: Sequence[Wording], verdicts: Sequence[Verdicts], alerting: bool
) -> None:
    """Flag the posts next above the watermark, and raise it past them."""
    with database.writing():
        start, last = watermark(database), posts[-1].key
        if start >= last:  # someone else got there first
            return
        adopt_screens(database, {each.kind: each.fingerprint for each in verdicts})
        fresh = _stored(database, posts, start)
        ids = as_list(post.post_id for post in fresh.values())
        raised = f"SELECT post_id FROM flags WHERE {IS_URGENT} AND decision = '' AND score"
        known = database.column(f"{raised} AND post_id {LISTED}", [ids])
        _carry_over(database, {post.post_id: post for post in fresh.values()})
        for each in verdicts:
            _raise_flags(database, posts, fresh, each)
        if alerting:
            database.execute(
                f"""INSERT OR REPLACE INTO alerts (post_id) {raised}
                    AND post_key IN (SELECT key FROM live_posts WHERE key <= ?)
                    AND post_id NOT {LISTED}""",
                [last, as_list(known)],
            )
        database.execute("DELETE FROM live_posts WHERE key <= ?", [last])
        database.execute("UPDATE screening SET screened = ?", [last])


def save_pass(database: Database, owed: Pass, posts: Sequence[Wording], verdicts: Verdicts) -> None:
    """Add a changed screen's flags. Those that it no longer raises wait for a moderator."""
    with database.writing():
        if owed not in passes_owed(database):  # someone else got there first
            return
        _raise_flags(database, posts, _stored(database, posts, owed.reached), verdicts)
        reached = posts[-1].key if posts else owed.goal
        database.execute(
            "UPDATE screen_passes SET reached = ? WHERE kind = ?", [reached, owed.kind]
        )


def raise_missed(database: Database, post_id: str, kind: str) -> int | None:
    """Flag a post's present words for a moderator. The flag's id, or None for no such post."""
    with database.writing():
        sql = "SELECT key, title, text, tags FROM posts WHERE id = ? AND recipient = ''"
        if not (row := database.execute(sql, [post_id]).fetchone()):
            return None
        post = Wording(row["key"], post_id, screened_words(row))
        _carry_over(database, {post_id: post})
        database.execute(
            f"{_NEW_FLAG} ON CONFLICT DO NOTHING", [post.key, post.digest, kind, 0, BY_MODERATOR]
        )
        sql = "SELECT id FROM flags WHERE post_id = ? AND kind = ?"
        return int(database.value(sql, [post_id, kind]))


def _stored(database: Database, posts: Sequence[Wording], after: int) -> dict[int, Wording]:
    """A post that was edited or removed while it was being scored is left out."""
    sql = "SELECT key FROM posts WHERE key > ? AND key <= ?"
    keys = set(database.column(sql, [after, posts[-1].key])) if posts else set()
    return {post.key: post for post in posts if post.key in keys}


def _carry_over(database: Database, posts: Mapping[str, Wording]) -> None:
    """Flags follow their posts to their new keys, whatever has changed."""
    carried = database.execute(
        f"""UPDATE flags SET (post_key, author, author_name, thread_id, posted_at, removed_at) =
                (p.key, p.author, coalesce(m.name, ''), p.thread_id, p.created_at, NULL)
            FROM posts p LEFT JOIN members m ON m.id = p.author
            WHERE p.id = post_id AND p.recipient = '' AND post_id {LISTED}
            RETURNING id, post_id, kind, digest, decision, {STANDS} AS stands""",
        [as_list(posts)],
    )
    for flag in carried.fetchall():
        if flag["digest"] != (digest := posts[flag["post_id"]].digest):
            _reword(database, flag, digest)


def _reword(database: Database, flag: sqlite3.Row, digest: str) -> None:
    """Give a flag a new id. It has no score until a screen raises it on the new words."""
    sql = "UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'flags' RETURNING seq"
    [new_id] = database.column(sql)
    database.execute(
        """UPDATE flags SET id = ?, digest = ?, decision = ?, score = 0, reworded_at = ?
           WHERE id = ?""",
        [new_id, digest, _decision_after_edit(database, flag, digest), time.time(), flag["id"]],
    )
    database.execute("INSERT INTO former_flags VALUES (?, ?)", [flag["id"], new_id])


def _decision_after_edit(database: Database, flag: sqlite3.Row, digest: str) -> str:
    """A flag that withholds opens again, unless a moderator has decided on these very words.

    Going back to such words neither closes a crisis nor lets it out.
    """
    sql = _DECIDED_ON_WORDS.format("?, ?, ?")
    earlier: str | None = database.value(sql, [flag["post_id"], flag["kind"], digest])
    if not flag["stands"]:
        return flag["decision"] if earlier is None else earlier
    if flag["kind"] in URGENT and earlier != flag["decision"]:
        return ""
    return earlier or ""


def _raise_flags(
    database: Database, posts: Sequence[Wording], stored: Mapping[int, Wording], verdicts: Verdicts
) -> None:
    """A flag that was cleared on earlier words opens again."""
    decided = _DECIDED_ON_WORDS.format("flags.post_id, flags.kind, flags.digest")
    database.execute_many(
        f"""{_NEW_FLAG} ON CONFLICT DO UPDATE SET score = ?4, fingerprint = ?5,
            decision = iif(EXISTS ({decided}), decision, '')""",
        (
            (post.key, post.digest, verdicts.kind, score, verdicts.fingerprint)
            for post, score in zip(posts, verdicts.scores, strict=True)
            if score >= verdicts.threshold and post.words and post.key in stored
        ),
    )
