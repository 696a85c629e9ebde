"""Replaces the posts of rows that were read before with the day and month the other way round.

A row with no id is known by its content and its time, so the other order gives it another id. No
id could serve for both: a table may hold the same words on 3 April and on 4 March.
"""

from peerwell.store import derived
from peerwell.store.database import Database
from peerwell.store.revisions import mark_reshaped, retire


def replace_misread(database: Database) -> tuple[int, int]:
    """Once the incoming posts are stored. Returns how many posts moved, and how many just went."""
    misread = database.execute(
        """SELECT p.key, p.id, new.post_id,
               EXISTS (SELECT 1 FROM incoming CROSS JOIN changes USING (serial)
                       WHERE id = new.post_id AND kind = 'new')
           FROM incoming_spellings new CROSS JOIN row_spellings old USING (spelling)
           CROSS JOIN posts p ON p.id = old.post_id
           WHERE p.id != new.post_id AND p.id NOT IN (SELECT id FROM incoming) GROUP BY p.key"""
    ).fetchall()
    if misread:
        for table in "flags", "flag_decisions":
            sql = f"UPDATE OR IGNORE {table} SET post_id = ?2 WHERE post_id = ?1"
            database.execute_many(sql, ((old, new) for _, old, new, _ in misread))
        keys = [key for key, *_ in misread]
        derived.touch_stored(database, keys)
        retire(database, "posts", keys)
        mark_reshaped(database)
    database.execute(
        """INSERT OR REPLACE INTO row_spellings
           SELECT spelling, post_id FROM incoming_spellings CROSS JOIN posts ON id = post_id"""
    )
    moved = sum(is_new for *_, is_new in misread)
    return moved, len(misread) - moved
