"""Turns what the screens made of posts into flags, and keeps flags with their edited posts."""

import hashlib
import sqlite3
import time
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from peerwell.flag_kinds import URGENT
from peerwell.safety.alerts.queue import raise_on_posts
from peerwell.store import forum_actions
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.flags import BY_MODERATOR, IS_URGENT, STANDS, screened_words

# Given a post's key and the flag's digest, kind, score, fingerprint and whether it is provisional.
_NEW_FLAG = """INSERT INTO flags (post_key, digest, kind, score, fingerprint, provisional, decision,
        post_id, author, author_name, thread_id, posted_at)
    SELECT ?1, ?2, ?3, ?4, ?5, ?6, '', p.id, author, coalesce(m.name, ''), thread_id, created_at
    FROM posts p LEFT JOIN members m ON m.id = author WHERE key = ?1"""
_DECIDED_ON_WORDS = """SELECT decision FROM flag_decisions d
    WHERE (d.post_id, d.kind, d.digest) = ({}) ORDER BY serial DESC LIMIT 1"""


class Wording(NamedTuple):
    key: int
    post_id: str
    at: float
    words: str

    @property
    def digest(self) -> str:
        return digest_of(self.words)


class Verdicts(NamedTuple):
    """What one screen made of a batch of posts."""

    kind: str
    fingerprint: str
    raised: Mapping[int, float]  # the scores of those that it flags, by their keys


class Judged(NamedTuple):
    posts: Sequence[Wording]
    verdicts: Sequence[Verdicts]
    careful: bool

    @property
    def fingerprints(self) -> dict[str, str]:
        return {each.kind: each.fingerprint for each in self.verdicts}


def digest_of(words: str) -> str:
    return hashlib.sha256(words.encode()).hexdigest()


def stored(database: Database, posts: Sequence[Wording]) -> list[Wording]:
    """A post that was edited or removed while it was being scored is left out."""
    sql = f"SELECT key FROM posts WHERE key {LISTED}"
    keys = set(database.column(sql, [as_list(post.key for post in posts)]))
    return [post for post in posts if post.key in keys]


def save_verdicts(
    database: Database,
    judged: Judged,
    posts: Sequence[Wording],
    live: Collection[int] = (),
    arriving: bool = False,
) -> None:
    """Flag these of the judged posts. A new urgent flag on one whose key is `live` alerts."""
    alerting = set(live)
    watched = as_list(post.post_id for post in posts if post.key in alerting)
    known = _open_and_urgent(database, watched)
    if arriving:
        _carry_over(database, {post.post_id: post for post in posts})
    for verdicts in judged.verdicts:
        _raise_flags(database, posts, verdicts, judged.careful)
    news = _open_and_urgent(database, watched) - known
    forum_actions.add_flags(database, dict(news))
    if news and raise_on_posts(database, sorted(dict(news))):
        sql = "UPDATE flags SET provisional = 0 WHERE (post_id, kind) = (?, ?)"
        database.execute_many(sql, news)


def note_telling(
    database: Database, post: Wording, kind: str, sentence: str, careful: bool
) -> None:
    """Keep the sentence's place, and none of its words. A quick guess replaces no other."""
    before, found, _ = f" {' '.join(post.words.split())} ".partition(
        f" {' '.join(sentence.split())} "
    )
    if found:
        start = len(before.split())
        database.write(
            """UPDATE flags SET telling_start = ?, telling_end = ?
               WHERE post_key = ? AND kind = ? AND (? OR telling_start IS NULL)""",
            [start, start + len(found.split()), post.key, kind, careful],
        )


def noted_telling(flag: sqlite3.Row, words: str) -> str:
    """The sentence whose place was kept, if the post still has those words."""
    if flag["telling_start"] is None or flag["digest"] != digest_of(words):
        return ""
    return " ".join(words.split()[flag["telling_start"] : flag["telling_end"]])


def raise_missed(database: Database, post_id: str, kind: str) -> int | None:
    """Flag a post's present words for a moderator. The flag's id, or None for no such post."""
    with database.writing():
        sql = "SELECT key, created_at, title, text, tags FROM posts WHERE id = ? AND recipient = ''"
        if not (row := database.execute(sql, [post_id]).fetchone()):
            return None
        post = Wording(row["key"], post_id, row["created_at"], screened_words(row))
        _carry_over(database, {post_id: post})
        database.execute(
            f"{_NEW_FLAG} ON CONFLICT DO NOTHING", [post.key, post.digest, kind, 0, BY_MODERATOR, 0]
        )
        sql = "SELECT id FROM flags WHERE post_id = ? AND kind = ?"
        return int(database.value(sql, [post_id, kind]))


def _open_and_urgent(database: Database, post_ids: str) -> set[tuple[str, str]]:
    sql = f"""SELECT post_id, kind FROM flags
        WHERE post_id {LISTED} AND {IS_URGENT} AND decision = '' AND score"""
    return {(post_id, kind) for post_id, kind in database.execute(sql, [post_ids])}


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
        """UPDATE flags SET id = ?, digest = ?, decision = ?, score = 0, reworded_at = ?,
               provisional = 0, telling_start = NULL, telling_end = NULL
           WHERE id = ?""",
        [new_id, digest, _decision_after_edit(database, flag, digest), time.time(), flag["id"]],
    )
    database.execute("INSERT INTO former_flags VALUES (?, ?)", [flag["id"], new_id])


def _decision_after_edit(database: Database, flag: sqlite3.Row, digest: str) -> str:
    """A flag that stands opens again, unless a moderator has decided on these very words.

    Going back to such words neither closes an urgent flag nor lifts it.
    """
    sql = _DECIDED_ON_WORDS.format("?, ?, ?")
    earlier: str | None = database.value(sql, [flag["post_id"], flag["kind"], digest])
    if not flag["stands"]:
        return flag["decision"] if earlier is None else earlier
    if flag["kind"] in URGENT and earlier != flag["decision"]:
        return ""
    return earlier or ""


def _raise_flags(
    database: Database, posts: Sequence[Wording], verdicts: Verdicts, careful: bool
) -> None:
    """A flag that was cleared on earlier words opens again.

    A careful verdict drops the provisional flags of this same screen that it does not bear out.
    """
    kind, fingerprint, raised = verdicts
    decided = _DECIDED_ON_WORDS.format("flags.post_id, flags.kind, flags.digest")
    database.execute_many(
        f"""{_NEW_FLAG} ON CONFLICT DO UPDATE SET score = ?4, fingerprint = ?5,
            provisional = provisional AND ?6, decision = iif(EXISTS ({decided}), decision, '')""",
        (
            (post.key, post.digest, kind, raised[post.key], fingerprint, not careful)
            for post in posts
            if post.key in raised
        ),
    )
    if careful:
        database.execute(
            f"""DELETE FROM flags
                WHERE post_key {LISTED} AND kind = ? AND fingerprint = ? AND provisional""",
            [as_list(post.key for post in posts), kind, fingerprint],
        )
