"""One source knows a group by its id and another by its name. Both mean the one group."""

from collections import defaultdict
from collections.abc import Collection

from peerwell.errors import InputError
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.merging.staging import Staged, stage_again
from peerwell.text.names import folded

_IN_GROUPS = f"(SELECT post_key FROM post_groups WHERE group_id {LISTED})"


def unify_groups(database: Database, staged: Staged) -> None:
    """Turn the names of groups into their ids, in the incoming posts and in stored ones."""
    names = dict(database.execute("SELECT id, name FROM groups").fetchall())
    numbered = _newly_numbered(database, staged, names)
    ids = defaultdict(list)
    for id_, name in names.items():
        ids[folded(name)].append(id_)

    def id_of(written: str) -> str:
        if written in names or written in staged.groups:
            return numbered.get(written, written)
        found = ids.setdefault(folded(written), [written])  # a new one keeps its first spelling
        if len(found) > 1:
            raise InputError(
                f"Several groups are called {written!r}. Give the id of one: {', '.join(found)}."
            )
        return numbered.get(found[0], found[0])

    written = database.column("SELECT DISTINCT group_ids FROM incoming WHERE group_ids != ''")
    for groups in written:
        if (meant := "|".join(dict.fromkeys(map(id_of, groups.split("|"))))) != groups:
            sql = "UPDATE incoming SET group_ids = ? WHERE group_ids = ?"
            database.execute(sql, [meant, groups])


def withdraw_groups(database: Database, chosen: Collection[str]) -> None:
    """The stored threads of groups that are to stay out go, even if the file lacks them."""
    unwanted = set(map(folded, chosen))
    groups = database.execute("SELECT id, name FROM groups").fetchall()
    database.execute(
        f"""INSERT INTO withdrawals (thread_id) SELECT id FROM threads
            WHERE opening_key IN {_IN_GROUPS} AND id NOT IN (SELECT thread_id FROM incoming)""",
        [as_list(group[0] for group in groups if unwanted.intersection(map(folded, group)))],
    )


def _newly_numbered(database: Database, staged: Staged, names: dict[str, str]) -> dict[str, str]:
    """Stored groups that had only a name, with the id that this source gives them."""
    unnumbered = {folded(id_): id_ for id_, name in names.items() if id_ == name}
    numbered = {
        unnumbered[folded(group.name)]: group.id
        for group in staged.groups.values()
        if group.id not in names and folded(group.name) in unnumbered
    }
    for old, new in numbered.items():
        stage_again(database, f"key IN {_IN_GROUPS}", [as_list([old])])
        database.execute("INSERT INTO groups (id, name) VALUES (?, ?)", [new, old])
        database.execute("UPDATE memberships SET group_id = ? WHERE group_id = ?", [new, old])
        database.execute(
            """UPDATE settings SET value = value || '|' || ?1
               WHERE name = 'sensitive_groups' AND instr('|' || value || '|', '|' || ?2 || '|')""",
            [new, old],
        )
    return numbered
