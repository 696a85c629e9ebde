"""Sign-up times from a table of members. Nothing else about a member is read."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from peerwell.records import Member, Record, Skipped
from peerwell.sources.files.archives import Export, Source, reading, source_of
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Columns, Schema, converted
from peerwell.sources.table.privacy_columns import PRIVACY_COLUMNS, reason_to_withhold
from peerwell.sources.table.reader import read_table
from peerwell.sources.table.times import with_times

JOIN_HEADERS = "joined join_date joined_on date_joined join_time member_since"
CREATION_HEADERS = "created_at created created_on creation_date date_created timestamp date"

MEMBERS = Schema(
    columns={
        "member": "member_id user_id author_id author user id username screen_name nickname",
        "joined_at": f"{JOIN_HEADERS} signed_up signed_up_at signup signup_date registered "
        f"registered_at registration_date user_registered user_regdate regdate {CREATION_HEADERS}",
        **dict.fromkeys(PRIVACY_COLUMNS, ""),
    },
    required=("member", "joined_at"),
)


def read_members(path: Source, options: ReadOptions = DEFAULT_OPTIONS) -> Iterator[Record]:
    return read_member_rows(path, MEMBERS, ("joined_at",), options, _member)


def read_member_rows(
    path: Source,
    schema: Schema,
    times: tuple[str, ...],
    options: ReadOptions,
    convert: Callable[[str, dict[str, Any]], Iterable[Record]],
) -> Iterator[Record]:
    """The records of a table in which each row is about one member."""
    export, columns = Export(source_of(path)), Columns(schema, options.columns)

    def records(row: dict[str, Any]) -> list[Record]:
        member = cells.identifier(row.get("member"))
        reason = reason_to_withhold(row) if member else "no member"
        return [Skipped(reason)] if reason else list(convert(member, row))

    with reading(path.name or path):
        rows = with_times(read_table(export, columns, options), times, options)
        yield from chain.from_iterable(converted(rows, records))
    yield from columns.notices()


def _member(member: str, row: dict[str, Any]) -> Iterator[Record]:
    if joined_at := row.get("joined_at"):
        yield Member(member, suggestible=None, joined_at=joined_at)
    else:
        yield Skipped("no sign-up time")
