"""The columns that are read from phpBB, and what they mean."""

import html
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import field

from peerwell.forums.phpbb import permissions
from peerwell.forums.sql.program import (
    Bot,
    Count,
    PostRow,
    Program,
    Row,
    Seconds,
    ThreadRow,
    moment,
)
from peerwell.records import Block, Member
from peerwell.text.markup import mended

_VISIBILITIES: dict[int | None, str] = {1: "", 2: "deleted"}
_INACTIVE, _BOT = 1, 2  # types of user


def _reason(visibility: int | None, approved: int | None) -> str:
    """Version 3.0 has only the second. With neither, nothing is proved visible."""
    return _VISIBILITIES.get(approved if visibility is None else visibility, "unapproved")


class Topic(ThreadRow, kw_only=True):
    table = "topics"
    id: int = field(name="topic_id")
    board: int = field(name="forum_id")
    title: str = field(name="topic_title")
    first_post: int = field(name="topic_first_post_id")
    last_posted: Seconds = field(name="topic_last_post_time", default=0)
    views: Count | None = field(name="topic_views", default=None)
    topic_visibility: int | None = None
    topic_approved: int | None = None

    def reason_to_withhold(self) -> str:
        return _reason(self.topic_visibility, self.topic_approved)


class Post(PostRow, kw_only=True):
    table = "posts"
    id: int = field(name="post_id")
    thread: int = field(name="topic_id")
    author: int = field(name="poster_id")
    posted: Seconds = field(name="post_time")
    markup: str = field(name="post_text")
    edited: Seconds = field(name="post_edit_time", default=0)
    bbcode_uid: str = ""
    post_visibility: int | None = None
    post_approved: int | None = None

    def reason_to_withhold(self) -> str:
        return _reason(self.post_visibility, self.post_approved)

    def bbcode(self) -> str:
        """Before 3.2, each tag ends in the post's own mark, as in [/list:u:1a2b3c]."""
        mark = f":{self.bbcode_uid}]"
        if not self.bbcode_uid or mark not in self.markup:
            return self.markup
        return _LIST_KIND.sub(r"\1]", self.markup.replace(mark, "]"))


_LIST_KIND = re.compile(r"(\[/(?:list|\*)):[uom]\]")


class User(Row, kw_only=True):
    table = "users"
    member: int = field(name="user_id")
    username: str
    user_type: int
    user_regdate: Seconds = 0
    user_lastvisit: Seconds = 0

    def latest(self) -> int:
        return max(self.user_regdate, self.user_lastvisit)


class Ban(Row, kw_only=True):
    table = "banlist"
    member: int = field(name="ban_userid")
    ban_end: int  # 0: never
    ban_exclude: int = 0  # the row spares the member from other bans


class Zebra(Row, kw_only=True):
    table = "zebra"
    member: int = field(name="user_id")
    zebra_id: int
    foe: int


def _members(rows: Sequence[Row], as_of: datetime) -> Iterator[Member | Block | Bot]:
    banned = {
        row.member
        for row in rows
        if isinstance(row, Ban) and not (row.ban_exclude or 0 < row.ban_end < as_of.timestamp())
    }
    for row in rows:
        match row:
            case Zebra() if row.foe:
                yield Block(str(row.member), str(row.zebra_id))
            case User(member=permissions.ANONYMOUS):
                pass
            case User() if row.user_type == _BOT:
                yield Bot(row.member)
            case User():
                yield Member(
                    str(row.member),
                    mended(html.unescape(row.username)),
                    f"/memberlist.php?mode=viewprofile&u={row.member}",
                    row.user_type != _INACTIVE and row.member not in banned,
                    moment(row.user_regdate) if row.user_regdate else None,
                )


PHPBB = Program(
    name="phpBB",
    prefix="phpbb_",
    board_tables=permissions.TABLES,
    boards=permissions.boards,
    member_tables=(User, Ban, Zebra),
    members=_members,
    thread=Topic,
    answer_tables=(),
    post=Post,
    guest=permissions.ANONYMOUS,
    post_link="/viewtopic.php?p={post}#p{post}",
    board_link="/viewforum.php?f={board}",
    renamed={"topic_visibility": "topic_approved", "post_visibility": "post_approved"},
)
