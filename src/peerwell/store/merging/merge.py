"""Merges an export into the store in one transaction: all of it, or none."""

import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, tzinfo

from peerwell.errors import InputError
from peerwell.records import ImportReport, Progress, Record, no_progress
from peerwell.store.access import (
    apply_access,
    expand_snapshot,
    is_superseded,
    keep_restricted,
    noting_closures,
)
from peerwell.store.database import DAY, Database
from peerwell.store.erasure.erasures import drop_erased
from peerwell.store.merging import dating, derived, group_names, identity, journal, missing, orphans
from peerwell.store.merging.memberships import apply_joins, names_only_strangers
from peerwell.store.merging.staging import POST_COLUMNS, Staged, resolve_threads, staging
from peerwell.store.merging.withdrawals import apply_withdrawals, export_time
from peerwell.store.revisions import mark_reshaped, reserve_keys, retire

_SHAPE = ("thread_id", "parent_id", "author", "created_at", "recipient", "group_ids", "channel")
_WORDS = ("title", "text", "tags")
_DETAILS = ("url", "views", "likes", "accepted", "edited_at", "threaded")
_SUPERSEDED = "A newer backup has been imported already, so this one changed nothing."

# An edit, a change of owner or a corrected time alters one of these three; another post alters
# two. One author's times may move by a day, as they do when the time zone is put right.
_ANOTHER_POST = f"""(new.author != old.author AND '' NOT IN (new.author, old.author))
    + (abs(new.created_at - old.created_at) > iif(new.author = old.author, {DAY}, 1))
    + (new.title != old.title OR new.text != old.text) >= 2"""
_NEW_WORDS = "(new.title, new.text) != (old.title, old.text)"


@dataclass(frozen=True)
class Terms:
    """What the user's choices mean for a merge."""

    zone: tzinfo = UTC
    reread: bool = False  # the columns, zone or date order are not those of the last import
    partial: bool = False  # exports are known to leave posts out
    excluded: Collection[str] = ()
    all_groups: bool = False  # new groups may come in without a question


_NO_TERMS = Terms()


def merge_records(
    database: Database,
    records: Iterable[Record],
    progress: Progress = no_progress,
    *,
    live: bool = False,
    terms: Terms = _NO_TERMS,
    saving: Callable[[Staged], None] | None = None,
    undoable_as: str = "",
) -> ImportReport:
    """`live` records describe the present; others are an export, which may be an old one.

    `saving` is called within the transaction, to store what must not be lost apart from it.
    A merge that is given a name in `undoable_as` becomes the last import, if it changes anything.
    """
    with staging(database, records) as staged:
        progress("Saving", 0, None)
        with database.writing():
            if is_superseded(database, staged.snapshot):
                return ImportReport(notices=[_SUPERSEDED])
            start = journal.begin(database, undoable_as) if undoable_as else None
            real_ids = _prepare(database, staged, live, terms)
            with noting_closures(database):
                report = _merge(database, staged, live, terms, real_ids)
            if saving:
                saving(staged)
            if start:
                journal.finish(database, start, real_ids, report.removed)
            else:
                journal.spare_incoming(database)
            journal.drop_wordings(database, only_restricted=True)
    return _with_reasons(report, staged)


def _prepare(database: Database, staged: Staged, live: bool, terms: Terms) -> dict[str, str]:
    """Settle which post each row is, and its thread, time and groups."""
    _drop_repeats(database, staged)
    if not (staged.threaded or database.value("SELECT 1 FROM incoming WHERE thread_id != id")):
        database.execute("UPDATE incoming SET threaded = 0")
    real_ids = identity.recognise(database, terms.zone, terms.reread)
    resolve_threads(database)
    dating.mend_times(database, staged, live)
    dating.settle_order(database)
    if not (live or terms.partial or staged.snapshot):
        missing.note_unlisted(database, terms.reread and not real_ids)
    group_names.unify_groups(database, staged)
    drop_erased(database, staged)
    _refuse_clashes(database, terms.reread)
    return real_ids


def _merge(
    database: Database, staged: Staged, live: bool, terms: Terms, real_ids: dict[str, str]
) -> ImportReport:
    groups_before = set(database.column("SELECT id FROM groups"))
    if staged.snapshot:
        expand_snapshot(database, staged.snapshot)
    if terms.excluded:
        group_names.withdraw_groups(database, terms.excluded)
    as_of = time.time() if live else export_time(database)
    removed = apply_withdrawals(database, staged, as_of, live)
    _drop_stale(database, staged, as_of)
    missing.release_listed(database, as_of)
    orphans.note_left_out(database)
    orphans.group_incoming_replies(database)
    keep_restricted(database)
    counts = _apply_changes(database, as_of, real_ids)
    derived.refresh(database, staged)
    apply_joins(database, staged)
    apply_access(database, staged)
    renamed = min(len(real_ids), counts["new"])
    updated = counts["shape"] + counts["words"] + counts["details"] + renamed
    if repeated := updated + counts["same"] + removed:
        _refuse_renamed_groups(database, staged, terms, groups_before)
    lacking = missing.withhold_unlisted(database, repeated, as_of)
    return ImportReport(counts["new"] - renamed, updated, counts["same"], removed, missing=lacking)


def _with_reasons(report: ImportReport, staged: Staged) -> ImportReport:
    report.skipped = {reason: count for reason, count in staged.skipped.items() if count}
    report.notices = staged.notices
    return report


def merge_joins(database: Database, records: Iterable[Record]) -> ImportReport:
    """Merge members and memberships that come without posts. The report counts those."""
    with staging(database, records) as staged, database.writing():
        drop_erased(database, staged)
        derived.refresh(database, staged)
        if names_only_strangers(database, staged):
            raise InputError(
                "Nobody in this table has a post here. Import the posts first, or say which "
                "column holds their author (--column member=HEADER)."
            )
        return _with_reasons(apply_joins(database, staged), staged)


def _drop_repeats(database: Database, staged: Staged) -> None:
    """Of several versions of one post, keep the one edited last, or else listed last."""
    repeated = "SELECT id FROM incoming GROUP BY id HAVING count(*) > 1"
    if database.value(repeated) is None:
        return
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


def _refuse_clashes(database: Database, reread: bool) -> None:
    """Erasing a member changes both author and words, but never a post's time or thread.

    Other columns can change all that, except for one of the time and the words. A row with no
    id cannot clash: it has a stored post's only because it was found to be that post.
    """
    clash = database.value(
        f"""SELECT new.id FROM incoming new CROSS JOIN posts old USING (id) WHERE {_ANOTHER_POST}
            AND (new.created_at != old.created_at OR (new.thread_id != old.thread_id AND NOT ?1))
            AND NOT (?1 AND iif(old.text != '', new.text = old.text,
                new.author = old.author OR (new.text = '' AND new.title = old.title)))
            AND NOT ({identity.UNNAMED})""",
        [reread],
    )
    if clash is not None:
        raise InputError(
            f"The id {clash!r} belongs to a different post in this workspace. A workspace holds "
            "one community: import this export into a new one."
        )


def _refuse_renamed_groups(
    database: Database, staged: Staged, terms: Terms, known: set[str]
) -> None:
    """A group that was left out is gone from an export that repeats others, and one is new."""
    if terms.all_groups or not staged.missing_groups:
        return
    new = [
        name for id_, name in database.execute("SELECT id, name FROM groups") if id_ not in known
    ]
    if new:
        raise InputError(
            f"The group {staged.missing_groups[0]!r}, which is left out, may have a new name: "
            f"{', '.join(map(repr, new[:10]))}. Leave those out too, or bring in all new groups "
            "(--exclude-group GROUP, or --all-groups)."
        )


def _drop_stale(database: Database, staged: Staged, as_of: float) -> None:
    """A post that only moves in time has had its zone put right, which moves its edit too.

    Where edits have no time, words stay if a later export brought them. A zone can hide a day,
    so within one, only words as long as those that were replaced are taken for the old ones.
    """
    staged.skipped["older than the stored version"] += database.execute(
        f"""DELETE FROM incoming AS new WHERE EXISTS (
                SELECT 1 FROM posts old WHERE old.id = new.id AND CASE
                WHEN new.edited_at < old.edited_at THEN new.created_at = old.created_at
                    OR (new.author, new.thread_id, new.group_ids)
                    != (old.author, old.thread_id, old.group_ids) OR {_NEW_WORDS}
                ELSE {_NEW_WORDS} AND coalesce(new.edited_at = old.edited_at, 1) AND EXISTS (
                    SELECT 1 FROM withdrawn w WHERE kind = 'words'
                    AND w.id IN (new.id, {_version("new")})
                    AND ? + iif(w.id = new.id, {DAY}, 0) < as_of) END)""",
        [as_of],
    ).rowcount


def _version(post: str) -> str:
    """SQL that tells a post's versions apart, and keeps nothing of their words."""
    return f"{post}.id || char(10) || length({post}.title || {post}.text)"


def _apply_changes(database: Database, as_of: float, real_ids: dict[str, str]) -> dict[str, int]:
    counts = _classify(database)
    for name in "new.id", _version("old"):
        database.execute(
            f"""INSERT OR REPLACE INTO withdrawn SELECT 'words', {name}, ? FROM changes c
                CROSS JOIN incoming new USING (serial) CROSS JOIN posts old ON old.key = c.old_key
                WHERE c.kind IN ('shape', 'words') AND {_NEW_WORDS}""",
            [as_of],
        )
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
    identity.hand_over(database, real_ids)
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
