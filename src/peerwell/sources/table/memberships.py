"""Joins from a table of memberships: each at a time, within an interval, or undated."""

from collections.abc import Iterator
from typing import Any

from peerwell.errors import InputError
from peerwell.records import Membership, Record, Skipped
from peerwell.sources.files.archives import Source
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Schema
from peerwell.sources.table.members import CREATION_HEADERS, JOIN_HEADERS, read_member_rows
from peerwell.sources.table.posts import POSTS
from peerwell.sources.table.privacy_columns import PRIVACY_COLUMNS

MEMBERSHIPS = Schema(
    columns={
        # Not "id", which here is the row's own.
        "member": "member_id user_id author_id author user username screen_name nickname",
        "group": POSTS.columns["group"],
        "joined_at": f"{JOIN_HEADERS} {CREATION_HEADERS}",
        "earliest": "joined_after not_before",
        "latest": "joined_before joined_by not_after first_seen",
        **dict.fromkeys(PRIVACY_COLUMNS, ""),
    },
    required=("member", "group"),
)
_TIMES = ("joined_at", "earliest", "latest")


def read_memberships(path: Source, options: ReadOptions = DEFAULT_OPTIONS) -> Iterator[Record]:
    return read_member_rows(path, MEMBERSHIPS, _TIMES, options, _memberships)


def _memberships(member: str, row: dict[str, Any]) -> list[Record]:
    joined_at, earliest, latest = map(row.get, _TIMES)
    if joined_at:
        earliest = latest = joined_at
    if earliest and latest and earliest > latest:
        raise InputError("its earliest time is after its latest; swap or mend them")
    groups = cells.identifiers(row.get("group"))
    if not groups:
        return [Skipped("no group")]
    return [Membership(member, group, earliest, latest) for group in groups]
