"""What a forum program says about its tables. A column that is not declared is never read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from enum import Enum
from typing import Annotated, ClassVar, NamedTuple

from msgspec import Meta, Struct

from peerwell.records import Block, Member

Seconds = Annotated[int, Meta(ge=0, lt=2**33)]  # Unix time
Count = Annotated[int, Meta(gt=-(2**53), lt=2**53)]


class Row(Struct, kw_only=True, gc=False):
    """A field's `encode_name` is its column. One with a default may be absent from the table."""

    table: ClassVar[str]  # without the prefix

    def latest(self) -> int:
        """A time at which the forum was still running, or 0."""
        return 0


Rows = Callable[[Sequence[type[Row]]], Iterable[Row]]
"""A source of rows: those of the tables asked for, in any order."""


class ThreadRow(Row, kw_only=True):
    id: int
    board: int
    title: str
    first_post: int
    last_posted: Seconds = 0
    views: Count | None = None

    def reason_to_withhold(self) -> str:
        raise NotImplementedError

    def latest(self) -> int:
        return self.last_posted


class AnswerRow(Row, kw_only=True):
    thread: int
    post: int


class PostRow(Row, kw_only=True):
    id: int
    thread: int
    author: int
    posted: Seconds
    markup: str
    edited: Seconds = 0

    def reason_to_withhold(self) -> str:
        raise NotImplementedError

    def bbcode(self) -> str:
        return self.markup

    def like_count(self) -> int | None:
        return None

    def latest(self) -> int:
        return max(self.posted, self.edited)


class Audience(Enum):
    """Who may read a board, by the forum's own permissions."""

    PUBLIC = "public"
    MEMBERS = "members only"
    PRIVATE = "private"
    UNKNOWN = "permissions unknown"

    @classmethod
    def of(cls, guests: bool, members: bool) -> "Audience":
        return cls.PUBLIC if guests else cls.MEMBERS if members else cls.PRIVATE


class Board(NamedTuple):
    id: int
    name: str
    above: tuple[int, ...]
    audience: Audience
    holds_threads: bool  # unlike a category or a link


class Bot(NamedTuple):
    id: int


class Program(NamedTuple):
    name: str
    prefix: str  # the usual one
    board_tables: tuple[type[Row], ...]  # the boards first; all are needed to prove one public
    boards: Callable[[Sequence[Row]], list[Board]]
    member_tables: tuple[type[Row], ...]  # the users first; in each, `member` says whose row it is
    members: Callable[[Sequence[Row], datetime], Iterator[Member | Block | Bot]]
    thread: type[ThreadRow]
    answer_tables: tuple[type[AnswerRow], ...]  # older versions have none
    post: type[PostRow]
    guest: int  # the author of every guest's post
    post_link: str  # to format with `thread` and `post`
    board_link: str  # with `board`
    renamed: Mapping[str, str]  # columns, and what older versions call them

    @property
    def link_prefix(self) -> str:
        return self.post_link.partition("{")[0]


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def path_to(board: int, parents: Mapping[int, int]) -> list[int] | None:
    """From the top down to a board. None if a parent is absent, or the parents loop."""
    path: dict[int, None] = {}
    while board:
        if board in path or board not in parents:
            return None
        path[board], board = None, parents[board]
    return list(reversed(path))
