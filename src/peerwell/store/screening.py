"""How far the screens have read, and the flags that they raise."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.flags import CRISIS, WITHHOLDS, screened_words
from peerwell.store.revisions import current_revision

_ANY_KEY = 2**63 - 1
_BY_MODERATOR = "moderator"  # in place of a screen's fingerprint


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
        database.execute("INSERT INTO live_posts SELECT key FROM posts WHERE key > ?", [before])


def adopt_screens(database: Database, fingerprints: Mapping[str, str]) -> None:
    """Make these the screens in force. A new or changed one owes a pass over the earlier posts."""
    known = dict(database.execute("SELECT kind, fingerprint FROM screen_passes").fetchall())
    if known == fingerprints:
        return
    with database.writing():
        for kind in known.keys() - fingerprints.keys():
            database.execute("DELETE FROM screen_passes WHERE kind = ?", [kind])
            database.execute("DELETE FROM flags WHERE kind = ? AND decision = ''", [kind])
        database.execute_many(
            "INSERT OR REPLACE INTO screen_passes SELECT ?, ?, 0, screened FROM screening",
            fingerprints.items() - known.items(),
        )


def passes_owed(database: Database) -> list[Pass]:
    rows = database.execute(
        f"SELECT * FROM screen_passes WHERE reached < goal ORDER BY kind != '{CRISIS}', kind"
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
        open_crisis = f"SELECT post_id FROM flags WHERE kind = '{CRISIS}' AND decision = ''"
        known = database.column(f"{open_crisis} AND post_id {LISTED}", [ids])
        _carry_over(database, {post.post_id: post for post in fresh.values()})
        for each in verdicts:
            _raise_flags(database, posts, fresh, each)
        if alerting:
            database.execute(
                f"""INSERT OR REPLACE INTO alerts (post_id) {open_crisis}
                    AND post_key IN (SELECT key FROM live_posts WHERE key <= ?)
                    AND post_id NOT {LISTED}""",
                [last, as_list(known)],
            )
        database.execute("DELETE FROM live_posts WHERE key <= ?", [last])
        database.execute("UPDATE screening SET screened = ?", [last])


def save_pass(database: Database, owed: Pass, posts: Sequence[Wording], verdicts: Verdicts) -> None:
    """Add a changed screen's flags.

    The open flags that it did not raise go when the pass ends. A crisis flag waits for a moderator.
    """
    with database.writing():
        if owed not in passes_owed(database):  # someone else got there first
            return
        _raise_flags(database, posts, _stored(database, posts, owed.reached), verdicts)
        reached = posts[-1].key if posts else owed.goal
        database.execute(
            "UPDATE screen_passes SET reached = ? WHERE kind = ?", [reached, owed.kind]
        )
        if reached == owed.goal and owed.kind != CRISIS:
            database.execute(
                "DELETE FROM flags WHERE kind = ? AND decision = '' AND fingerprint NOT IN (?, ?)",
                [owed.kind, owed.fingerprint, _BY_MODERATOR],
            )


def raise_missed(database: Database, post_id: str, kind: str) -> int | None:
    """Flag a post's present words for a moderator. The flag's id, or None for no such post."""
    with database.writing():
        sql = "SELECT key, title, text, tags FROM posts WHERE id = ? AND recipient = ''"
        if not (row := database.execute(sql, [post_id]).fetchone()):
            return None
        post = Wording(row["key"], post_id, screened_words(row))
        flag = "flags WHERE post_id = ? AND kind = ?"
        database.execute(f"DELETE FROM {flag} AND digest != ?", [post_id, kind, post.digest])
        database.execute(
            """INSERT INTO flags (post_id, kind, post_key, digest, score, fingerprint, decision)
               VALUES (?, ?, ?, ?, 0, ?, '') ON CONFLICT DO NOTHING""",
            [post_id, kind, post.key, post.digest, _BY_MODERATOR],
        )
        return int(database.value(f"SELECT id FROM {flag}", [post_id, kind]))


def _stored(database: Database, posts: Sequence[Wording], after: int) -> dict[int, Wording]:
    """A post that was edited or removed while it was being scored is left out."""
    sql = "SELECT key FROM posts WHERE key > ? AND key <= ?"
    keys = set(database.column(sql, [after, posts[-1].key])) if posts else set()
    return {post.key: post for post in posts if post.key in keys}


def _carry_over(database: Database, posts: Mapping[str, Wording]) -> None:
    """Flags and decisions follow a post to its new key if its words are the same.

    A moderator's own flag reopens if they are not, since the screen would miss the post again.
    """

    def same_words(row: sqlite3.Row) -> bool:
        return bool(row["digest"] == posts[row["post_id"]].digest)

    ids = [as_list(posts)]
    held = f"SELECT *, {WITHHOLDS} AS withholds FROM flags WHERE post_id {LISTED}"
    for flag in database.execute(held, ids).fetchall():
        post = posts[flag["post_id"]]
        if same_words(flag):
            database.execute("UPDATE flags SET post_key = ? WHERE id = ?", [post.key, flag["id"]])
        elif flag["fingerprint"] == _BY_MODERATOR and flag["withholds"]:
            database.execute(
                "UPDATE flags SET post_key = ?, digest = ?, decision = '' WHERE id = ?",
                [post.key, post.digest, flag["id"]],
            )
        else:
            database.execute("DELETE FROM flags WHERE id = ?", [flag["id"]])
    log = f"SELECT * FROM flag_decisions WHERE post_id {LISTED} ORDER BY serial DESC"
    database.execute_many(
        """INSERT INTO flags (post_id, kind, post_key, digest, score, fingerprint, decision)
           VALUES (?, ?, ?, ?, 0, '', ?) ON CONFLICT DO NOTHING""",
        [
            (row["post_id"], row["kind"], posts[row["post_id"]].key, row["digest"], row["decision"])
            for row in filter(same_words, database.execute(log, ids))
        ],
    )


def _raise_flags(
    database: Database, posts: Sequence[Wording], stored: Mapping[int, Wording], verdicts: Verdicts
) -> None:
    database.execute_many(
        """INSERT INTO flags (post_id, kind, post_key, digest, score, fingerprint, decision)
           VALUES (?, ?, ?, ?, ?, ?, '')
           ON CONFLICT DO UPDATE SET score = excluded.score, fingerprint = excluded.fingerprint""",
        (
            (post.post_id, verdicts.kind, post.key, post.digest, score, verdicts.fingerprint)
            for post, score in zip(posts, verdicts.scores, strict=True)
            if score >= verdicts.threshold and post.words and post.key in stored
        ),
    )
