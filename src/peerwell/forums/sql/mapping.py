"""Turns a forum's rows into records. It may be given the whole forum, or only what changed."""

import re
from collections.abc import Container, Iterator, Sequence
from datetime import datetime

from peerwell.forums.sql.boards import Boards
from peerwell.forums.sql.program import Bot, PostRow, Program, Row, ThreadRow, moment
from peerwell.records import Block, Member, Post, Skipped
from peerwell.sources import limits
from peerwell.text.markup import plain_text, plain_title

# Add-ons show these parts of a public post to some readers only. One left open runs to the end.
_HIDDEN = re.compile(
    r"\[(hide[a-z-]{0,12}|hidden|private|staff)(?:[=: ][^\[\]\n]{0,200}+)?\](?:.*\[/\1\]|.*)",
    re.IGNORECASE | re.DOTALL,
)
_HIDDEN_END = re.compile(r"\[/(?:hid|private|staff)", re.IGNORECASE)
_MEDIA = re.compile(r"\[media=[^\[\]]{1,50}+\][^\[\]]{0,500}+\[/media\]", re.IGNORECASE)


class Forum:
    def __init__(self, program: Program, boards: Boards) -> None:
        self.program, self.boards = program, boards
        self._bots: set[int] = set()

    def members(self, rows: Sequence[Row], as_of: datetime) -> Iterator[Member | Block]:
        """From rows of `member_tables`. Read them before their posts, so that bots are known."""
        for record in self.program.members(rows, as_of):
            if isinstance(record, Bot):
                self._bots.add(record.id)
            else:
                yield record

    def reason_to_withhold(self, thread: ThreadRow | None) -> str:
        if thread is None:
            return "deleted"
        return self.boards.reason_to_withhold(thread.board) or thread.reason_to_withhold()

    def post(
        self,
        row: PostRow,
        thread: ThreadRow | None,
        answers: Container[int] = (),
        as_of: datetime | None = None,
    ) -> Post | Skipped:
        """`answers` are the ids of accepted posts. `as_of` is when the rows were read."""
        if (reason := self.reason_to_withhold(thread)) or thread is None:
            return Skipped(reason, str(row.id), str(row.thread), edited_at=as_of)
        if reason := row.reason_to_withhold() or ("bot" if row.author in self._bots else ""):
            return Skipped(reason, str(row.id), edited_at=as_of)
        opens = row.id == thread.first_post
        limits.within_post_limit(row.markup)
        post = Post(
            id=str(row.id),
            author="" if row.author in (0, self.program.guest) else str(row.author),
            created_at=moment(row.posted),
            thread_id=str(thread.id),
            parent_id="" if opens or not thread.first_post else str(thread.first_post),
            groups=(str(thread.board),),
            channel="thread" if opens else "reply",
            text=plain_text(_shown(row.bbcode()), opens),
            url=self.program.post_link.format(thread=thread.id, post=row.id),
            likes=row.like_count(),
            accepted=row.id in answers,
            edited_at=moment(row.latest()),
        )
        if opens:
            post.title = plain_title(limits.within_post_limit(thread.title))
            post.views = thread.views
        return post


def _shown(markup: str) -> str:
    if "[/" not in markup:
        return markup
    if _HIDDEN_END.search(markup):
        markup = _HIDDEN.sub("", markup)
    return _MEDIA.sub("", markup)
