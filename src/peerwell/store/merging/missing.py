"""Stored posts that a newer export lacks. They were deleted, unless the export is partial."""

from collections import Counter

from peerwell.records import Post, Skipped
from peerwell.store.database import Database, as_time
from peerwell.store.gate import Gate, as_post

_KIND = "channel, parent_id != '', title != ''"
_KIND_APART = 5  # so many of a kind that the file has none of: they come in another file
_INCOMING_KEYS = "(SELECT key FROM incoming CROSS JOIN posts USING (id))"


def note_unlisted(database: Database, reread: bool) -> None:
    """Before any row is dropped: the posts of the file's dates that it does not name.

    Those of a file that is `reread` are taken as they were stored, perhaps in another zone.
    """
    dated = "posts WHERE id IN (SELECT id FROM incoming)" if reread else "incoming"
    database.execute(
        f"""INSERT INTO unlisted SELECT id FROM posts
           WHERE created_at BETWEEN (SELECT min(created_at) FROM {dated})
                                AND (SELECT max(created_at) FROM {dated})
             AND recipient = '' AND id NOT IN (SELECT id FROM incoming)
             AND thread_id NOT IN (SELECT thread_id FROM listings WHERE thread_id IS NOT NULL)"""
    )


def withhold_unlisted(database: Database, repeated: int, as_of: float) -> int:
    """Once the file is stored, if it repeated most posts of its groups and dates."""
    if not (repeated and database.value("SELECT 1 FROM unlisted")):
        return 0
    lacking = database.execute(
        f"""WITH covered AS (SELECT DISTINCT coalesce(group_id, '') FROM {_INCOMING_KEYS}
                             LEFT JOIN post_groups ON post_key = key)
            SELECT DISTINCT id, {_KIND} FROM unlisted CROSS JOIN posts USING (id)
            LEFT JOIN post_groups ON post_key = key WHERE coalesce(group_id, '') IN covered"""
    ).fetchall()
    held = set(map(tuple, database.execute(f"SELECT DISTINCT {_KIND} FROM incoming")))
    counts = Counter(row[1:] for row in lacking)
    ids = [row[0] for row in lacking if row[1:] in held or counts[row[1:]] < _KIND_APART]
    if len(ids) >= repeated:
        return 0
    database.execute_many(
        """INSERT INTO missing_posts VALUES (?, ?)
           ON CONFLICT DO UPDATE SET as_of = max(as_of, excluded.as_of)""",
        ((id_, as_of) for id_ in ids),
    )
    return len(ids)


def release_listed(database: Database, as_of: float) -> None:
    """A post that an export lacked is back, unless this one is older."""
    if database.value("SELECT 1 FROM missing_posts"):
        sql = "DELETE FROM missing_posts WHERE post_id IN (SELECT id FROM incoming) AND as_of <= ?"
        database.execute(sql, [as_of])


def count_missing(database: Database) -> int:
    return int(database.value("SELECT count(*) FROM missing_posts"))


def newest_missing(database: Database, most: int) -> list[Post]:
    keys = database.column(
        """SELECT key FROM missing_posts CROSS JOIN posts ON id = post_id
           ORDER BY created_at DESC LIMIT ?""",
        [most],
    )
    rows = Gate(database, staff=True).posts(keys)
    return [as_post(rows[key]) for key in keys if key in rows]


def take_missing(database: Database) -> list[Skipped]:
    """Stop withholding them. Merging what this returns removes them."""
    rows = database.execute("DELETE FROM missing_posts RETURNING post_id, as_of").fetchall()
    return [Skipped("no longer in the export", id_, created_at=as_time(at)) for id_, at in rows]
