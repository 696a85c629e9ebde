"""The columns that are read from XenForo, and what they mean."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import field

from peerwell.forums.sql.program import (
    AnswerRow,
    Count,
    PostRow,
    Program,
    Row,
    Seconds,
    ThreadRow,
    moment,
)
from peerwell.forums.xenforo import permissions
from peerwell.records import Block, Member
from peerwell.text.markup import mended

_STATES = {"visible": "", "deleted": "deleted"}


class Thread(ThreadRow, kw_only=True):
    table = "thread"
    id: int = field(name="thread_id")
    board: int = field(name="node_id")
    first_post: int = field(name="first_post_id")
    last_posted: Seconds = field(name="last_post_date", default=0)
    views: Count | None = field(name="view_count", default=None)
    discussion_state: str

    def reason_to_withhold(self) -> str:
        return _STATES.get(self.discussion_state, "unapproved")


class Question(AnswerRow, kw_only=True):
    table = "thread_question"
    thread: int = field(name="thread_id")
    post: int = field(name="solution_post_id")


class Post(PostRow, kw_only=True):
    table = "post"
    id: int = field(name="post_id")
    thread: int = field(name="thread_id")
    author: int = field(name="user_id")
    posted: Seconds = field(name="post_date")
    markup: str = field(name="message")
    edited: Seconds = field(name="last_edit_date", default=0)
    message_state: str
    reaction_score: Count | None = None
    likes: Count | None = None  # before 2.1

    def reason_to_withhold(self) -> str:
        return _STATES.get(self.message_state, "unapproved")

    def like_count(self) -> int | None:
        return self.likes if self.reaction_score is None else max(self.reaction_score, 0)


class User(Row, kw_only=True):
    table = "user"
    member: int = field(name="user_id")
    username: str
    user_state: str
    is_banned: int
    register_date: Seconds = 0
    last_activity: Seconds = 0

    def latest(self) -> int:
        return max(self.register_date, self.last_activity)


class Ignored(Row, kw_only=True):
    table = "user_ignored"
    member: int = field(name="user_id")
    ignored_user_id: int


class Privacy(Row, kw_only=True):
    table = "user_privacy"
    member: int = field(name="user_id")
    allow_view_profile: str


def _members(rows: Sequence[Row], as_of: datetime) -> Iterator[Member | Block]:
    hidden = {
        row.member
        for row in rows
        if isinstance(row, Privacy) and row.allow_view_profile not in ("everyone", "members")
    }
    for row in rows:
        if isinstance(row, Ignored):
            yield Block(str(row.member), str(row.ignored_user_id))
        elif isinstance(row, User):
            yield Member(
                str(row.member),
                mended(row.username),
                f"/index.php?members/{row.member}/",
                row.user_state == "valid" and not row.is_banned and row.member not in hidden,
                moment(row.register_date) if row.register_date else None,
            )


# Links through index.php work whether or not the forum has friendly addresses.
XENFORO = Program(
    name="XenForo",
    prefix="xf_",
    board_tables=permissions.TABLES,
    boards=permissions.boards,
    member_tables=(User, Ignored, Privacy),
    members=_members,
    thread=Thread,
    answer_tables=(Question,),
    post=Post,
    guest=0,
    post_link="/index.php?threads/{thread}/post-{post}",
    board_link="/index.php?forums/{board}/",
    renamed={"reaction_score": "likes"},
)
