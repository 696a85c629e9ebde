"""Mastodon servers each give a status an id of their own. Only its address is the same on all."""

from peerwell.errors import InputError
from peerwell.store.database import Database

_STATUS = "url GLOB 'http*://*/@*/[0-9]*'"
_NEW = f"SELECT id FROM changes CROSS JOIN incoming USING (serial) WHERE kind = 'new' AND {_STATUS}"


def refuse_second_ids(database: Database) -> None:
    """Within a merge. A post is deleted by its id, so a second copy would outlive its deletion."""
    if not database.value(_NEW):
        return
    doubled = database.value(
        f"""SELECT url FROM posts WHERE {_STATUS}
            GROUP BY url, CAST(created_at AS INTEGER)
            HAVING max(id IN ({_NEW}))
                AND count(*) > min(count(DISTINCT author), count(DISTINCT text))"""
    )
    if doubled:
        raise InputError(
            f"The status {doubled} has two ids, as when it is also collected from another Mastodon "
            "server or from an account's archive. Import each server's files, and each archive, "
            "into a workspace of their own."
        )
