"""Recomputes threads, groups and members from the posts that are kept."""

from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.evidence import IS_A_REPLY
from peerwell.store.merging.staging import Staged

LIKE_AN_OPENER = "parent_id != '', id != thread_id, title = '' OR title LIKE 're:%'"
"""SQL that puts first, among a thread's posts, the one that looks most like its opening post."""


def touch_stored(database: Database, keys: list[int]) -> None:
    """Note the threads and members of stored posts that are about to go."""
    if keys:
        _touch(database, f"posts WHERE key {LISTED}", [as_list(keys)])


def touch_incoming(database: Database) -> None:
    _touch(database, "changes CROSS JOIN incoming USING (serial) WHERE kind != 'same'", [])


def _touch(database: Database, posts: str, parameters: list[str]) -> None:
    for kind, column in (("threads", "thread_id"), ("members", "author"), ("members", "recipient")):
        database.execute(
            f"INSERT OR IGNORE INTO touched_{kind} SELECT {column} FROM {posts} AND {column} != ''",
            parameters,
        )


def refresh(database: Database, staged: Staged) -> None:
    _refresh_threads(database)
    _refresh_groups(database, staged)
    _refresh_members(database, staged)


def _refresh_threads(database: Database) -> None:
    database.execute("DELETE FROM threads WHERE id IN touched_threads")
    # Where times are only dates, the opener is the post that looks most like one.
    database.execute(
        f"""INSERT INTO threads
           SELECT t.id, o.key, o.author,
               iif(o.title != '', o.title, headline(o.text)),
               o.url, o.created_at,
               (SELECT max(created_at) FROM posts WHERE thread_id = t.id),
               (SELECT min(created_at) FROM posts r WHERE thread_id = t.id AND {IS_A_REPLY}),
               (SELECT count(*) FROM posts WHERE thread_id = t.id)
           FROM touched_threads t CROSS JOIN posts o ON o.key = (
               SELECT key FROM posts WHERE thread_id = t.id
               ORDER BY created_at, {LIKE_AN_OPENER}, position LIMIT 1)""",
    )


def _refresh_groups(database: Database, staged: Staged) -> None:
    touched_posts = "SELECT key FROM posts WHERE thread_id IN touched_threads"
    if database.value("SELECT 1 FROM post_groups"):
        database.execute(f"DELETE FROM post_groups WHERE post_key IN ({touched_posts})")
    placed = database.execute(
        """INSERT OR IGNORE INTO post_groups
           SELECT p.key, g.value, p.created_at
           FROM touched_threads CROSS JOIN threads t USING (id)
           CROSS JOIN posts o ON o.key = t.opening_key CROSS JOIN posts p ON p.thread_id = t.id
           CROSS JOIN json_each(replace(
               json_array(iif(p.group_ids != '', p.group_ids, o.group_ids)), '|', '","')) g
           WHERE (p.group_ids != '' OR o.group_ids != '') AND g.value != ''"""
    )
    if placed.rowcount:
        database.execute(
            f"""INSERT OR IGNORE INTO groups (id, name) SELECT DISTINCT group_id, group_id
                FROM post_groups WHERE post_key IN ({touched_posts})"""
        )
    database.execute(
        "DELETE FROM groups WHERE NOT EXISTS (SELECT 1 FROM post_groups WHERE group_id = groups.id)"
    )
    database.execute_many(
        """UPDATE groups SET name = iif(?2 = '', name, ?2), url = iif(?3 = '', url, ?3)
           WHERE id = ?1""",
        ((group.id, group.name, group.url) for group in staged.groups.values()),
    )


def _refresh_members(database: Database, staged: Staged) -> None:
    database.execute("INSERT OR IGNORE INTO members (id, name) SELECT id, id FROM touched_members")
    database.execute(
        """UPDATE members SET (first_post_at, last_post_at, posts) = (
               SELECT min(created_at), max(created_at), count(*) FROM posts
               WHERE author = members.id AND recipient = '')
           WHERE id IN touched_members"""
    )
    database.execute(
        """DELETE FROM members WHERE id IN touched_members
           AND NOT EXISTS (SELECT 1 FROM posts WHERE author = members.id)
           AND NOT EXISTS (SELECT 1 FROM posts WHERE recipient = members.id AND recipient != '')"""
    )
    # A name on an old post does not replace the name on a later one.
    database.execute_many(
        """UPDATE members SET name = ?2
           WHERE id = ?1 AND (name = id OR ?3 >= coalesce(last_post_at, ?3))""",
        ((id_, name, at.timestamp()) for id_, (at, name) in staged.author_names.items()),
    )
    database.execute_many(
        """UPDATE members SET name = iif(?2 = '', name, ?2), url = iif(?3 = '', url, ?3),
           suggestible = coalesce(?4, suggestible) WHERE id = ?1""",
        ((m.id, m.name, m.url, m.suggestible) for m in staged.members.values()),
    )
