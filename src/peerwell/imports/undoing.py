"""Takes back the last import. What it removed or closed stays so."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from peerwell.safety.screening.verdicts import digest_of
from peerwell.store.access import RESTRICTED_POSTS, noting_closures
from peerwell.store.database import LISTED, Database, as_list, as_time
from peerwell.store.erasure import erasures
from peerwell.store.flags import screened_words
from peerwell.store.merging import derived, identity, journal, orphans
from peerwell.store.merging.staging import POST_COLUMNS, staging
from peerwell.store.revisions import mark_reshaped, reserve_keys, retire
from peerwell.store.vault import Vault
from peerwell.text.plurals import counted

_ADDED = """FROM last_import i CROSS JOIN posts p
    WHERE key > first_key AND position > first_key AND position <= last_key
      AND p.id NOT IN (SELECT id FROM undo_posts) AND p.id NOT IN undo_spared"""
_COUNTERS = ("views", "likes", "accepted", "edited_at", "threaded")
_HAS_GROUP = "group_id IN (SELECT id FROM groups)"
# By table, SQL for the rows that an undo may delete, change back, and bring back. Otherwise: all.
_MAY_DELETE = {
    "members": "0",  # these two follow from the posts
    "groups": "0",
    "group_access": f"NOT {_HAS_GROUP}",
    "orphaned_threads": "opening_id IS NOT NULL AND thread_id NOT IN (SELECT id FROM threads)",
    "snapshot_members": "suggestible OR member NOT IN (SELECT id FROM members)",
    "blocks": "member NOT IN (SELECT id FROM members) OR other NOT IN (SELECT id FROM members)",
}
_MAY_CHANGE = {
    "group_access": f"NOT (restricted AND {_HAS_GROUP})",
    "orphaned_threads": "0",
    "snapshot_members": "suggestible",
}
_MAY_RETURN = {
    "members": "0",
    "groups": "0",
    "group_readers": "0",
    "sign_ups": "member IN (SELECT id FROM members)",
    "memberships": f"{_HAS_GROUP} AND member IN (SELECT id FROM members)",
    "missing_posts": "post_id IN (SELECT id FROM posts)",
}


@dataclass(frozen=True)
class LastImport:
    """What undoing it would do now."""

    file_name: str
    at: datetime
    added: int  # posts that go
    changed: int  # posts that return to what they were
    removed: int  # posts that stay out
    choices: int  # that return to what they were
    decided: int  # flags that moderators have decided on, which go with the added posts

    def consequences(self) -> list[str]:
        said = {
            "Remove the {} that it added, from every file.": counted(self.added, "post"),
            "Remove, with them, {} that moderators decided on.": counted(self.decided, "flag"),
            "Put back the earlier version of {}.": counted(self.changed, "post"),
            "Take back {} that it saved or changed.": counted(self.choices, "choice"),
            "Leave out the {} that it removed as private, deleted or unwanted.": counted(
                self.removed, "post"
            ),
        }
        return [
            *(line.format(count) for line, count in said.items() if not count.startswith("0")),
            "Keep whatever has come from a live forum since, and decisions on other posts.",
            "Bring back nobody who was erased, and open no board that it closed.",
        ]


def last_import(database: Database) -> LastImport | None:
    with database.reading():
        if not (row := database.execute("SELECT * FROM last_import").fetchone()):
            return None
        return LastImport(
            row["file_name"],
            as_time(row["at"]),
            database.value(f"SELECT count(*) {_ADDED}"),
            database.value("SELECT count(*) FROM undo_posts JOIN posts USING (id)"),
            row["removed"],
            database.value("SELECT count(*) FROM undo_rows WHERE source = 'import_choices'"),
            database.value(
                f"""SELECT count(*) FROM flags
                    WHERE decision != '' AND post_id IN (SELECT p.id {_ADDED})"""
            ),
        )


def take_back(database: Database) -> None:
    """Within a transaction. The files are left to an erasure's clean-ups, which outlast a kill."""
    with staging(database, ()) as staged, noting_closures(database):
        _remove_added(database)
        _restore_changed(database)
        derived.refresh(database, staged)
        for table in journal.TABLES:
            _restore_rows(database, table)
        for name in "help_requests", "thread_reads", "orphaned_threads":
            database.execute(
                f"""DELETE FROM {name} WHERE thread_id IN touched_threads
                    AND thread_id NOT IN (SELECT id FROM threads)"""
            )
    journal.clear(database)
    reserve_keys(database, 1)
    mark_reshaped(database)
    database.execute("UPDATE revision SET erased = latest")
    erasures.owe_clean_ups(database, [erasures.FILES, erasures.MODELS])


def _remove_added(database: Database) -> None:
    for table, column in ("flags", "post_id"), ("screen_marks", "post_id"):
        database.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT p.id {_ADDED})")
    keys = database.column(f"SELECT key {_ADDED}")
    derived.touch_stored(database, keys)
    orphans.note_withdrawn(database, keys)  # live replies keep the groups that say who reads them
    retire(database, "posts", keys)


def _restore_changed(database: Database) -> None:
    cipher, earlier_ids = Vault(database).cipher(), {}
    names = ["key", "position", *POST_COLUMNS.split(", ")]
    insert = f"INSERT INTO posts ({', '.join(names)}) VALUES (:{', :'.join(names)})"
    counters = ", ".join(f"{name} = :{name}" for name in _COUNTERS)
    closed = set(database.column(f"SELECT id FROM posts WHERE key IN {RESTRICTED_POSTS}"))
    for id_, fields, sealed in database.execute("SELECT id, fields, words FROM undo_posts"):
        if not (row := database.execute("SELECT * FROM posts WHERE id = ?", [id_]).fetchone()):
            continue
        now = dict(row)
        post = now | json.loads(cipher.open(fields) or "{}")
        if sealed and (words := cipher.open(sealed)):
            post["title"], post["text"] = json.loads(words)
        if id_ in closed:
            post["group_ids"] = now["group_ids"]
        if all(post[name] == now[name] for name in names if name not in _COUNTERS):
            database.execute(f"UPDATE posts SET {counters} WHERE key = :key", post)
            continue
        if post["id"] == id_ or database.value("SELECT 1 FROM posts WHERE id = :id", post):
            post["id"] = id_
            derived.touch_stored(database, [now["key"]])
            retire(database, "posts", [now["key"]])
        else:
            earlier_ids[id_] = post["id"]
        post["key"] = reserve_keys(database, 1) + 1  # so it is screened and indexed again
        database.execute(insert, post)
        derived.touch_stored(database, [post["key"]])
        if sealed:
            _restore_flags(database, id_, post["key"])
    identity.hand_over(database, earlier_ids)
    sql = f"DELETE FROM row_aliases WHERE stored_id {LISTED}"
    database.execute(sql, [as_list(earlier_ids)])


def _restore_flags(database: Database, post_id: str, key: int) -> None:
    """Decisions on the earlier words hold again. A flag that only the import's raised goes."""
    post = database.execute("SELECT * FROM posts WHERE key = ?", [key]).fetchone()
    given: dict[str, Any] = {"id": post_id, "digest": digest_of(screened_words(post))}
    decided = """SELECT decision FROM flag_decisions d WHERE d.post_id = :id
        AND d.kind = flags.kind AND d.digest = :digest ORDER BY serial DESC LIMIT 1"""
    database.execute(
        f"""UPDATE flags SET digest = :digest, decision = ({decided}), reworded_at = NULL
            WHERE post_id = :id AND EXISTS ({decided})""",
        given,
    )
    database.execute(
        """DELETE FROM flags WHERE post_id = :id AND decision = '' AND digest != :digest
           AND (SELECT last_flag FROM last_import)
               < coalesce((SELECT min(id) FROM former_flags WHERE flag = flags.id), id)""",
        given,
    )


def _restore_rows(database: Database, table: journal.Table) -> None:
    """Only rows that are still as the import left them."""
    name, columns = table.name, table.columns
    untouched = " AND ".join(f"{column} IS ?" for column in columns)
    # Someone who has asked not to be suggested stays so.
    earlier_values = ", ".join(
        f"{it} = min({it}, ?)" if it == "suggestible" else f"{it} = ?" for it in table.values
    )
    row = ", ".join(f"? AS {column}" for column in columns)
    delete = f"DELETE FROM {name} WHERE {untouched} AND ({_MAY_DELETE.get(name, 1)})"
    change = (
        f"UPDATE {name} SET {earlier_values} WHERE {untouched} AND ({_MAY_CHANGE.get(name, 1)})"
    )
    bring_back = f"""INSERT OR IGNORE INTO {name} ({", ".join(columns)})
        SELECT * FROM (SELECT {row}) WHERE {_MAY_RETURN.get(name, 1)}"""
    noted = database.execute("SELECT earlier, later FROM undo_rows WHERE source = ?", [name])
    for earlier, later in noted:
        if earlier and later:
            database.execute(change, json.loads(earlier)[len(table.keys) :] + json.loads(later))
        else:
            database.execute(delete if later else bring_back, json.loads(earlier or later))
