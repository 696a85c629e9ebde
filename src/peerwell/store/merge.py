"""Merges an export into the store in one transaction: all of it, or none."""

from collections.abc import Iterable

from peerwell.errors import InputError
from peerwell.records import ImportReport, Progress, Record, no_progress
from peerwell.store import derived, orphans
from peerwell.store.access import (
    apply_access,
    expand_snapshot,
    is_superseded,
    keep_restricted,
    noting_closures,
)
from peerwell.store.database import DAY, Database
from peerwell.store.erasures import drop_erased
from peerwell.store.memberships import apply_joins, names_only_strangers
from peerwell.store.revisions import mark_reshaped, reserve_keys, retire
from peerwell.store.spellings import replace_misread
from peerwell.store.staging import POST_COLUMNS, Staged, resolve_threads, staging
from peerwell.store.withdrawals import apply_withdrawals

_SHAPE = ("thread_id", "parent_id", "author", "created_at", "recipient", "group_ids", "channel")
_WORDS = ("title", "text", "tags")
_DETAILS = ("url", "views", "likes", "edited_at")
_SUPERSEDED = "A newer backup has been imported already, so this one changed nothing."

# An edit, a change of owner or a corrected time alters one of these three; another post alters
# two. One author's times may move by a day, as they do when the time zone is put right.
_ANOTHER_POST = f"""(new.author != old.author AND '' NOT IN (new.author, old.author))
    + (abs(new.created_at - old.created_at) > iif(new.author = old.author, {DAY}, 1))
    + (new.title != old.title OR new.text != old.text) >= 2"""


def merge_records(
    database: Database,
    records: Iterable[Record],
    progress: Progress = no_progress,
    *,
    live: bool = False,
) -> ImportReport:
    """`live` records describe the present; others are an export, which may be an old one."""
    with staging(database, records) as staged:
        progress("Saving", 0, None)
        with database.writing():
            _drop_repeats(database, staged)
            resolve_threads(database)
            drop_erased(database, staged)
            _refuse_clashes(database)
            if is_superseded(database, staged.snapshot):
                return ImportReport(notices=[_SUPERSEDED])
            with noting_closures(database):
                if staged.snapshot:
                    expand_snapshot(database, staged.snapshot)
                removed = apply_withdrawals(database, staged, live)
                _drop_stale(database, staged)
                orphans.note_left_out(database)
                orphans.group_incoming_replies(database)
                keep_restricted(database)
                counts = _apply_changes(database)
                moved, gone = replace_misread(database)
                derived.refresh(database, staged)
                apply_joins(database, staged)
                apply_access(database, staged)
    return ImportReport(
        added=counts["new"] - moved,
        updated=counts["shape"] + counts["words"] + counts["details"] + moved,
        unchanged=counts["same"],
        removed=removed + gone,
        skipped={reason: count for reason, count in staged.skipped.items() if count},
        notices=staged.notices,
    )


def merge_joins(database: Database, records: Iterable[Record]) -> ImportReport:
    """Merge members and memberships that come without posts. The report counts those."""
    with staging(database, records) as staged, database.writing():
        drop_erased(database, staged)
        derived.refresh(database, staged)
        if names_only_strangers(database, staged):
            raise InputError(
                "Nobody in this table has a post here. Import the posts first, or say which "
                "column holds their author with --column member=HEADER."
            )
        report = apply_joins(database, staged)
    report.skipped = {reason: count for reason, count in staged.skipped.items() if count}
    report.notices = staged.notices
    return report


def _drop_repeats(database: Database, staged: Staged) -> None:
    """Of several versions of one post, keep the one edited last, or else listed last."""
    repeated = "SELECT id FROM incoming GROUP BY id HAVING count(*) > 1"
    clash = database.value(
        f"""SELECT new.id FROM incoming new
            JOIN incoming old ON old.serial = (SELECT min(serial) FROM incoming WHERE id = new.id)
            WHERE new.id IN ({repeated}) AND {_ANOTHER_POST}"""
    )
    if clash is not None:
        raise InputError(
            f"Two different posts have the id {clash!r}. Give each post an id of its own, or "
            "leave the post_id column out."
        )
    staged.skipped["repeated"] += database.execute(
        f"""DELETE FROM incoming WHERE serial IN (SELECT serial FROM (
                SELECT serial, row_number() OVER (
                    PARTITION BY id ORDER BY edited_at DESC, serial DESC) AS place
                FROM incoming WHERE id IN ({repeated})) WHERE place > 1)"""
    ).rowcount


def _refuse_clashes(database: Database) -> None:
    """Erasing a member changes both author and words, but never a post's time or thread."""
    clash = database.value(
        f"""SELECT new.id FROM incoming new CROSS JOIN posts old USING (id) WHERE {_ANOTHER_POST}
            AND (new.created_at != old.created_at OR new.thread_id != old.thread_id)"""
    )
    if clash is not None:
        raise InputError(
            f"The id {clash!r} belongs to a different post in this workspace. A workspace holds "
            "one community: import this export into a new one."
        )


def _drop_stale(database: Database, staged: Staged) -> None:
    """A post that only moves in time has had its zone put right, which moves its edit too."""
    staged.skipped["older than the stored version"] += database.execute(
        """DELETE FROM incoming AS new WHERE edited_at IS NOT NULL AND EXISTS (
               SELECT 1 FROM posts old WHERE old.id = new.id AND new.edited_at < old.edited_at
                 AND (new.created_at = old.created_at
                      OR (new.author, new.thread_id, new.group_ids, new.title, new.text)
                      != (old.author, old.thread_id, old.group_ids, old.title, old.text)))"""
    ).rowcount


def _apply_changes(database: Database) -> dict[str, int]:
    counts = _classify(database)
    database.execute(
        f"""UPDATE posts SET {", ".join(f"{name} = new.{name}" for name in _DETAILS)}
            FROM changes c CROSS JOIN incoming new USING (serial)
            WHERE c.kind = 'details' AND posts.key = c.old_key"""
    )
    replaced = database.column("SELECT old_key FROM changes WHERE kind IN ('shape', 'words')")
    derived.touch_stored(database, replaced)
    derived.touch_incoming(database)
    retire(database, "posts", replaced)
    database.execute(
        f"""INSERT INTO posts (key, position, {POST_COLUMNS})
            SELECT :base + place, coalesce(position, :base + place), {POST_COLUMNS}
            FROM (SELECT serial, position, row_number() OVER (ORDER BY serial) AS place
                  FROM changes WHERE kind IN ('new', 'shape', 'words'))
            CROSS JOIN incoming USING (serial)""",
        {"base": reserve_keys(database, counts["new"] + len(replaced))},
    )
    if counts["shape"]:
        mark_reshaped(database)
    return counts


def _classify(database: Database) -> dict[str, int]:
    """Fill `changes` with how each incoming post differs from the stored one."""

    def differ(columns: tuple[str, ...]) -> str:
        return " OR ".join(f"new.{name} IS NOT old.{name}" for name in columns)

    database.execute(
        f"""INSERT INTO changes SELECT serial, old.key, old.position, CASE
                WHEN old.key IS NULL THEN 'new' WHEN {differ(_SHAPE)} THEN 'shape'
                WHEN {differ(_WORDS)} THEN 'words' WHEN {differ(_DETAILS)} THEN 'details'
                ELSE 'same' END
            FROM incoming new LEFT JOIN posts old USING (id)"""
    )
    counts = database.execute("SELECT kind, count(*) FROM changes GROUP BY kind").fetchall()
    return dict.fromkeys(("new", "shape", "words", "details", "same"), 0) | dict(counts)
