"""An even, bounded sample of posts and documents, from which topics are learnt."""

from functools import cache
from typing import NamedTuple

from peerwell.records import FORUM
from peerwell.store.access import RESTRICTED_POSTS
from peerwell.store.database import HAS_WORDS, LISTED, Database, as_list


class TrainingText(NamedTuple):
    collection: str
    author: str  # '' for a document, or a post with no known author
    technicality: float | None
    text: str
    company: tuple[str, ...] = ()  # the names of those who posted in its thread


def sample_texts(database: Database, most: int, characters: int) -> list[TrainingText]:
    """Up to `most` posts and as many documents, each cut to its first `characters`."""

    @cache
    def company(thread: str) -> tuple[str, ...]:
        sql = "SELECT name FROM members WHERE id IN (SELECT author FROM posts WHERE thread_id = ?)"
        return tuple(database.column(sql, [thread])) if thread else ()

    sample: list[TrainingText] = []
    for table, columns in (
        ("posts", f"thread_id, '{FORUM}', author, NULL"),
        ("documents", "'', collection, '', technicality"),
    ):
        keys = database.column(f"""SELECT key FROM {table}
                WHERE {HAS_WORDS} AND key NOT IN {RESTRICTED_POSTS}""")
        size = min(most, len(keys))
        rows = database.execute(
            f"""SELECT {columns}, substr(title || char(10) || text, 1, ?) FROM {table}
                WHERE key {LISTED} ORDER BY key""",
            [characters, as_list(keys[place * len(keys) // size] for place in range(size))],
        )
        sample += (TrainingText._make([*row[1:], company(row[0])]) for row in rows)
    return sample
