"""Keeps when members signed up, and when they joined groups."""

from peerwell.records import ImportReport
from peerwell.store.activity import newest_post_time
from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.merging.staging import Staged
from peerwell.store.revisions import reserve_keys

# A row for each member and group. Of several joins the first counts, and a dated one if any is.
_FIRST_JOINS = """
    SELECT * FROM (
        SELECT id AS group_id, member, earliest, latest, row_number() OVER (
            PARTITION BY id, member ORDER BY latest NULLS LAST, earliest DESC) AS place
        FROM incoming_memberships JOIN groups ON id = group_id) WHERE place = 1"""


def apply_joins(database: Database, staged: Staged) -> ImportReport:
    """Store the staged sign-ups and memberships, once the groups and members are up to date."""
    report = ImportReport()
    _apply_sign_ups(database, staged, report)
    if database.value("SELECT 1 FROM incoming_memberships"):
        _drop_unknown_groups(database, staged)
        _apply_memberships(database, report)
    for table in "sign_ups", "memberships":
        database.execute(
            f"""DELETE FROM {table} WHERE member IN (
                    SELECT id FROM touched_members t
                    WHERE NOT EXISTS (SELECT 1 FROM members WHERE id = t.id)
                    UNION ALL SELECT value FROM json_each(?))""",
            [as_list(staged.withdrawn_authors)],
        )
    if report.added or report.updated:
        reserve_keys(database, 1)  # so that cached figures are made again
    return report


def names_only_strangers(database: Database, staged: Staged) -> bool:
    """As when a table has numbers where the posts have names, which would count joins twice."""
    listed = {*staged.members, *database.column("SELECT DISTINCT member FROM incoming_memberships")}
    sql = f"SELECT 1 FROM members WHERE id {LISTED}"
    return bool(listed) and not database.value(sql, [as_list(listed)])


def _apply_sign_ups(database: Database, staged: Staged, report: ImportReport) -> None:
    for member in staged.members.values():
        if member.joined_at is None:
            continue
        stored = database.value("SELECT at FROM sign_ups WHERE member = ?", [member.id])
        if stored == (at := member.joined_at.timestamp()):
            report.unchanged += 1
            continue
        database.execute("INSERT OR REPLACE INTO sign_ups VALUES (?, ?)", [member.id, at])
        report.added += stored is None
        report.updated += stored is not None


def _drop_unknown_groups(database: Database, staged: Staged) -> None:
    """Such a group may be private, so who is in it is not kept."""
    database.execute(
        """UPDATE incoming_memberships SET group_id = named.id
           FROM (SELECT id, name FROM groups GROUP BY name HAVING count(*) = 1) named
           WHERE group_id = named.name AND group_id NOT IN (SELECT id FROM groups)"""
    )
    staged.skipped["membership of a group with no public post"] += database.execute(
        "DELETE FROM incoming_memberships WHERE group_id NOT IN (SELECT id FROM groups)"
    ).rowcount


def _apply_memberships(database: Database, report: ImportReport) -> None:
    """A row with no end keeps the stored end, since a later list says no more than the first."""
    listed = database.value(f"SELECT count(*) FROM ({_FIRST_JOINS})")
    before = database.value("SELECT count(*) FROM memberships")
    written = database.execute(
        f"""INSERT OR REPLACE INTO memberships
            SELECT group_id, member, new.earliest, coalesce(new.latest, max(
                coalesce(old.latest, :present), coalesce(new.earliest, 0)))
            FROM ({_FIRST_JOINS}) new LEFT JOIN memberships old USING (group_id, member)
            WHERE old.latest IS NULL OR (coalesce(new.earliest, new.latest) IS NOT NULL
                AND (new.earliest IS NOT old.earliest OR new.latest != old.latest))""",
        {"present": newest_post_time(database).timestamp()},
    ).rowcount
    added = database.value("SELECT count(*) FROM memberships") - before
    report.added += added
    report.updated += written - added
    report.unchanged += listed - written
