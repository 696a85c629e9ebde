"""The one visibility check. Every list passes it at request time, however stale its source.

Each function takes ids in any order and returns those that may be shown, with what to show.
`viewer` is a member's id, or None for what any signed-in member may see. Only `staff` see
a post that a flag withholds, or that has not been screened yet. A restricted group is for its
readers and for `staff`, to whom it is marked. A blocked pair see nothing of each other.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from peerwell.lazy import memo
from peerwell.records import Offer, Post
from peerwell.store.access import closed_groups, dismissed
from peerwell.store.database import DAY, WEEK, Database, as_list, as_time
from peerwell.store.flags import IS_SIDELINED, IS_SPARED, IS_URGENT, STANDS, WITHHOLDS
from peerwell.store.preferences import load_settings
from peerwell.store.sensitive import sensitive_ids

_LISTED = "IN (SELECT value FROM json_each(:ids))"
_THIS_WEEK = f"at > :clock - {WEEK} AND at <= :clock"
_SIZE_DAYS = 30  # a group is as large as the number who posted in it in this time
_WATERMARK = "(SELECT screened FROM screening)"


def _withheld(key: str) -> str:
    """SQL for why members may not see a post: kinds joined with "|", or NULL if they may."""
    return f"""iif({key} > {_WATERMARK}, 'unscreened', coalesce(
        (SELECT group_concat(kind, '|') FROM flags WHERE post_key = {key} AND {WITHHOLDS}),
        (SELECT 'missing' FROM posts w CROSS JOIN missing_posts ON post_id = w.id
         WHERE w.key = {key})))"""


_OPENING_SHOWN = f"(:staff OR {_withheld('t.opening_key')} IS NULL)"
# To offer such a thread would send strangers to someone in danger, even if the post has gone.
# An urgent post by anyone else counts only if they would see it.
# The + keeps SQLite to the thread's posts, where the author's could be thousands.
_IN_DANGER = f"""(EXISTS (SELECT 1 FROM posts o
        WHERE o.thread_id = t.id AND +o.author = t.author AND o.key > {_WATERMARK})
    OR EXISTS (SELECT 1 FROM flags f WHERE f.thread_id = t.id AND {IS_URGENT} AND {STANDS}
        AND (f.author = t.author
            OR iif(removed_at IS NULL, NOT {WITHHOLDS}, posted_at <= t.created_at))))"""


_CLOSED = "IN (SELECT value FROM json_each(:closed))"
_BLOCKED = "IN (SELECT other FROM blocks WHERE member = :viewer)"


def _in_closed_group(*keys: str) -> str:
    return f"""(:closed != '[]' AND EXISTS (SELECT 1 FROM post_groups
        WHERE post_key IN ({", ".join(keys)}) AND +group_id {_CLOSED}))"""


_POST_CLOSED = _in_closed_group("p.key", "t.opening_key")
_THREAD_ALLOWED = f"NOT {_in_closed_group('t.opening_key')} AND t.author NOT {_BLOCKED}"
_POST_ALLOWED = f"NOT {_POST_CLOSED} AND p.author NOT {_BLOCKED} AND t.author NOT {_BLOCKED}"
# To suggest someone who has posted only in a closed group would say that they are in it.
_KNOWN_OUTSIDE = f"""(:closed = '[]' OR EXISTS (SELECT 1 FROM posts p
    WHERE p.author = members.id AND p.recipient = '' AND NOT {_in_closed_group("p.key")}))"""


class Label(NamedTuple):
    name: str
    url: str


class Gate:
    def __init__(self, database: Database, viewer: str | None = None, staff: bool = False) -> None:
        self._database = database
        self._viewer = viewer
        self._staff = staff

    @memo
    def closed(self) -> set[str]:
        """The restricted groups that the viewer may not read."""
        return closed_groups(self._database, self._viewer)

    def withheld_positions(self) -> Sequence[int]:
        """Of the posts that are kept from members: flagged, missing or not screened yet."""
        return self._database.kept_column(
            f"""SELECT position FROM flags CROSS JOIN posts ON key = post_key WHERE {WITHHOLDS}
                UNION ALL SELECT position FROM missing_posts CROSS JOIN posts ON id = post_id
                UNION ALL SELECT position FROM posts WHERE key > {_WATERMARK}"""
        )

    def posts(self, keys: Iterable[int]) -> dict[int, sqlite3.Row]:
        """Rows of the posts table, with `thread_title`, `author_name`, `link` and `withheld`.

        Replies to a withheld post lose its title, and their link, which can spell the title out.
        """
        rows = self._select(
            f"""SELECT p.*, coalesce(m.name, '') AS author_name,
                    iif({_OPENING_SHOWN}, t.title, '') AS thread_title,
                    iif({_OPENING_SHOWN}, p.url, '') AS link,
                    coalesce({_withheld("p.key")}, iif({_POST_CLOSED}, 'restricted', NULL))
                        AS withheld
                FROM posts p JOIN threads t ON t.id = p.thread_id
                LEFT JOIN members m ON m.id = p.author
                WHERE p.key {_LISTED} AND p.recipient = ''
                    AND (:staff OR (withheld IS NULL AND {_POST_ALLOWED}))""",
            keys,
        )
        return {row["key"]: row for row in rows}

    def shown_keys(self, keys: Iterable[int]) -> list[int]:
        """Those that `posts` would give, without their rows: for counting many."""
        rows = self._select(
            f"""SELECT p.key FROM posts p JOIN threads t ON t.id = p.thread_id
                WHERE p.key {_LISTED} AND p.recipient = ''
                    AND (:staff OR ({_withheld("p.key")} IS NULL AND {_POST_ALLOWED}))""",
            keys,
        )
        return [key for (key,) in rows]

    def documents(self, keys: Iterable[int]) -> dict[int, sqlite3.Row]:
        rows = self._select(f"SELECT * FROM documents WHERE key {_LISTED}", keys)
        return {row["key"]: row for row in rows}

    def threads(self, ids: Iterable[str]) -> dict[str, Label]:
        return self._labels(
            f"""SELECT id, title, url FROM threads t
                WHERE id {_LISTED} AND {_OPENING_SHOWN}
                AND (:staff OR ({_THREAD_ALLOWED} AND NOT {_IN_DANGER}))""",
            ids,
        )

    def answerable(self, ids: Iterable[str]) -> dict[str, Label]:
        """For staff: the threads that members may be asked to answer, restricted or not."""
        return self._labels(
            f"""SELECT id, title, url FROM threads t WHERE id {_LISTED}
                AND {_withheld("t.opening_key")} IS NULL AND NOT {_IN_DANGER}""",
            ids,
        )

    def groups(self, ids: Iterable[str]) -> dict[str, Label]:
        return self._labels(
            f"""SELECT id, name || iif(id {_CLOSED}, ' (restricted)', ''), url FROM groups
                WHERE id {_LISTED} AND (:staff OR id NOT {_CLOSED})""",
            ids,
        )

    def people(self, ids: Iterable[str]) -> dict[str, Label]:
        """Members who may be suggested to the viewer."""
        return self._labels(
            f"""SELECT id, name, url FROM members
                WHERE id {_LISTED} AND suggestible AND id IS NOT :viewer
                AND id NOT IN (SELECT user_id FROM forum_bot)
                AND NOT EXISTS (SELECT 1 FROM restrictions WHERE member = members.id)
                AND NOT {IS_SIDELINED}
                AND id NOT {_BLOCKED} AND (:staff OR {_KNOWN_OUTSIDE}) AND NOT EXISTS
                    (SELECT 1 FROM snapshot_members s WHERE member = id AND NOT s.suggestible)""",
            ids,
        )

    def _labels(self, sql: str, ids: Iterable[str]) -> dict[str, Label]:
        return {id_: Label(name, url) for id_, name, url in self._select(sql, ids)}

    def _select(self, sql: str, ids: Iterable[str | int], **more: object) -> sqlite3.Cursor:
        given = {"ids": as_list(ids), "viewer": self._viewer, "staff": self._staff}
        return self._database.execute(sql, given | {"closed": as_list(self.closed)} | more)


class SuggestionGate(Gate):
    """The stricter check on what is put before a member who did not ask for it by name.

    Both times are in seconds. Tenure and groups' sizes are measured at `present`, which is where
    the posts have got to. The weeks of the caps end at `clock`.
    """

    def __init__(
        self, database: Database, viewer: str | None, present: float, clock: float
    ) -> None:
        super().__init__(database, viewer)
        self.settings = load_settings(database)
        self.sensitive = sensitive_ids(database, self.settings)
        self._present, self._clock = present, clock

    @memo
    def viewer_is_new(self) -> bool:
        """True also of someone who has never posted."""
        sql = "SELECT min(created_at) FROM posts WHERE author = ?"
        first = self._database.value(sql, [self._viewer])
        return first is None or first > self._present - self.settings.newcomer_days * DAY

    def threads(self, ids: Iterable[str]) -> dict[str, Label]:
        """Unread ones. A sensitive group's threads are only for those who have posted in it."""
        labels = super().threads(self._undismissed("threads", ids))
        # To offer a barred member's thread would send strangers to them.
        unwanted = self._select(
            f"""SELECT thread_id FROM thread_reads WHERE member = :viewer AND thread_id {_LISTED}
                UNION ALL SELECT id FROM threads t WHERE id {_LISTED} AND EXISTS
                    (SELECT 1 FROM restrictions WHERE member = t.author AND kind = 'bar')""",
            labels,
        )
        labels = _without(labels, unwanted)
        if not self.sensitive:
            return labels
        closed = self._select(
            f"""SELECT t.id FROM threads t CROSS JOIN post_groups g ON g.post_key = t.opening_key
                WHERE t.id {_LISTED} AND g.group_id {_CLOSED}""",
            labels,
            closed=as_list(self.sensitive - self._viewers_sensitive_groups()),
        )
        return _without(labels, closed)

    def nameable_groups(self, ids: Iterable[str]) -> dict[str, Label]:
        """Groups that a reason may cite, or that a thread may be linked to."""
        return super().groups(id_ for id_ in ids if id_ not in self.sensitive)

    def groups(self, ids: Iterable[str]) -> dict[str, Label]:
        """A small group that has had its week's newcomers stays open to those newcomers alone."""
        labels = self.nameable_groups(self._undismissed("groups", ids))
        if not self.viewer_is_new:
            return labels
        steered = "FROM impressions WHERE group_id = j.value AND newcomer AND " + _THIS_WEEK
        full = self._select(
            f"""SELECT j.value FROM json_each(:ids) j WHERE CASE
                WHEN (SELECT count(*) FROM (SELECT 1 {steered} LIMIT :cap)) < :cap THEN 0
                WHEN EXISTS (SELECT 1 {steered} AND member = :viewer) THEN 0
                ELSE :small > (SELECT count(*) FROM (
                    SELECT DISTINCT p.author FROM post_groups g JOIN posts p ON p.key = g.post_key
                    WHERE g.group_id = j.value AND g.created_at BETWEEN :since AND :present
                        AND p.author != '' LIMIT :small)) END""",
            labels,
            clock=self._clock,
            cap=self.settings.newcomers_per_small_group,
            small=self.settings.small_group_members,
            since=self._present - _SIZE_DAYS * DAY,
            present=self._present,
        )
        return _without(labels, full)

    def people(self, ids: Iterable[str]) -> dict[str, Label]:
        sql = "SELECT 1 FROM restrictions WHERE member = ? AND kind = 'bar'"
        if self._database.value(sql, [self._viewer]):
            return {}
        labels = super().people(self._undismissed("people", ids))
        if not (self.viewer_is_new and self._tenure_applies()):
            return labels
        too_new = self._select(
            """SELECT j.value FROM json_each(:ids) j WHERE NOT EXISTS
               (SELECT 1 FROM posts WHERE author = j.value AND created_at <= :since)""",
            labels,
            since=self._present - self.settings.minimum_tenure_days * DAY,
        )
        return _without(labels, too_new)

    def answerers(self, thread: str, ids: Iterable[str]) -> dict[str, Label]:
        """Members who may be asked to answer a thread. The viewer is its opener."""
        if not super().threads([thread]):
            return {}
        labels = self.people(ids)
        spared = self._select(
            f"""SELECT member FROM help_requests WHERE thread_id = :thread
                UNION ALL SELECT j.value FROM threads t
                    CROSS JOIN post_groups g ON g.post_key = t.opening_key
                    CROSS JOIN group_access a USING (group_id) CROSS JOIN json_each(:ids) j
                    WHERE t.id = :thread AND a.restricted AND NOT EXISTS (SELECT 1
                        FROM group_readers WHERE group_id = g.group_id AND member = j.value)
                UNION ALL SELECT member FROM dismissals
                    WHERE member {_LISTED} AND kind = 'threads' AND item = :thread
                UNION ALL SELECT member FROM dismissals
                    WHERE member {_LISTED} AND kind = 'people' AND item = :viewer
                UNION ALL SELECT id FROM members WHERE id {_LISTED} AND {IS_SPARED}
                UNION ALL SELECT member FROM help_requests WHERE member {_LISTED} AND {_THIS_WEEK}
                    GROUP BY member HAVING count(*) >= :cap""",
            labels,
            thread=thread,
            present=self._present,
            clock=self._clock,
            cap=self.settings.requests_per_helper,
        )
        return _without(labels, spared)

    def _tenure_applies(self) -> bool:
        """Not while the community is so young that it could have no old hands."""
        days = self.settings.minimum_tenure_days
        founded = self._database.value("SELECT min(created_at) FROM posts")
        if not days or founded is None:
            return False
        return bool(self._present - founded >= (self.settings.newcomer_days + days) * DAY)

    def _viewers_sensitive_groups(self) -> set[str]:
        rows = self._select(
            f"""SELECT DISTINCT g.group_id
                FROM posts p CROSS JOIN post_groups g ON g.post_key = p.key
                WHERE p.author = :viewer AND p.created_at <= :present AND g.group_id {_LISTED}""",
            self.sensitive,
            present=self._present + 1,  # a time that has been through days may round down
        )
        return {id_ for (id_,) in rows}

    def _undismissed(self, kind: Offer, ids: Iterable[str]) -> list[str]:
        unwanted = dismissed(self._database, self._viewer, kind)
        return [id_ for id_ in ids if id_ not in unwanted]


def _without(labels: dict[str, Label], rows: Iterable[sqlite3.Row]) -> dict[str, Label]:
    refused = {row[0] for row in rows}
    return {id_: label for id_, label in labels.items() if id_ not in refused}


def as_post(row: sqlite3.Row) -> Post:
    """Replies take their thread's title, to say where they belong."""
    return Post(
        id=row["id"],
        author=row["author"],
        author_name=row["author_name"],
        created_at=as_time(row["created_at"]),
        thread_id=row["thread_id"],
        title=row["thread_title"],
        text=row["text"],
        url=row["url"],
    )
