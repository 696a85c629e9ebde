"""Every public post in turn, without holding them all."""

from collections.abc import Iterator

from peerwell.records import Post
from peerwell.store.access import RESTRICTED_POSTS
from peerwell.store.database import Database, as_time


def public_posts(database: Database) -> Iterator[Post]:
    rows = database.execute(
        f"""SELECT p.id, author, created_at, title, text, coalesce(m.name, '')
           FROM posts p LEFT JOIN members m ON m.id = p.author
           WHERE recipient = '' AND p.key NOT IN {RESTRICTED_POSTS} ORDER BY p.key"""
    )
    for id_, author, seconds, title, text, name in rows:
        yield Post(id_, author, as_time(seconds), title=title, text=text, author_name=name)
