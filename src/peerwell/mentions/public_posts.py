"""Every public post in turn, without holding them all."""

import json
from collections.abc import Iterator

from peerwell.records import Post
from peerwell.store.access import RESTRICTED_POSTS
from peerwell.store.database import Database, as_time


def public_posts(database: Database) -> Iterator[Post]:
    rows = database.execute(
        f"""SELECT p.id, author, created_at, title, text, coalesce(m.name, ''), thread_id,
               (SELECT json_group_array(coalesce(g.name, group_id)) FROM post_groups
                LEFT JOIN groups g ON g.id = group_id WHERE post_key = p.key)
           FROM posts p LEFT JOIN members m ON m.id = p.author
           WHERE recipient = '' AND p.key NOT IN {RESTRICTED_POSTS} ORDER BY p.key"""
    )
    for id_, author, seconds, title, text, name, thread, groups in rows:
        post = Post(id_, author, as_time(seconds), thread, title=title, text=text, author_name=name)
        post.groups = tuple(json.loads(groups))
        yield post
