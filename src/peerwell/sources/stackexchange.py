"""A Stack Exchange site's dump: Posts.xml, with Comments.xml and Users.xml if they are there."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar
from urllib.parse import quote

from markdown_it import MarkdownIt

from peerwell.errors import InputError
from peerwell.records import Group, Member, Post, Record, Skipped
from peerwell.sources import limits
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.files.archives import Export, base_name, reading
from peerwell.sources.files.xml_rows import xml_rows
from peerwell.sources.options import ReadOptions
from peerwell.sources.table import cells
from peerwell.text.markup import html_text, plain_title

Result = TypeVar("Result")
Attributes = dict[str, str]

_QUESTION, _ANSWER = "1", "2"
_COMMUNITY_BOT = "-1"
_TAG = re.compile(r"[^<>|]+")
_WIKI = "not a question or answer"
_COMMENT_MARKDOWN = MarkdownIt("commonmark", {"html": False})


def is_stackexchange(export: Export) -> bool:
    return any(base_name(name) == "posts.xml" for name in export.names)


def read_stackexchange(export: Export, options: ReadOptions) -> Iterator[Record]:
    """Posts.xml is read twice, since an answer may come before its question."""
    if sum(base_name(name) == "posts.xml" for name in export.names) > 1:
        raise InputError("it holds the dumps of several sites; import one to a workspace")

    def each(file: str, step: str, convert: Callable[[Attributes], Result]) -> Iterator[Result]:
        for name, stream in export.walk(step, lambda name: base_name(name) == file):
            with reading(name):
                for line, row in xml_rows(stream, options.encoding):
                    yield _converted(convert, row, line)

    exclusions = Exclusions(options.exclude_groups)
    site = _Site()
    for _ in each("posts.xml", "Reading threads", lambda row: site.survey(row, exclusions)):
        pass
    exclusions.require_all_met()
    yield from each("posts.xml", "Reading posts", site.post)
    yield from each("comments.xml", "Reading comments", site.comment)
    yield from filter(None, each("users.xml", "Reading members", site.member))
    for tag in sorted(site.tags):
        yield Group(tag, tag, f"/questions/tagged/{quote(tag, safe='')}")


def _converted(convert: Callable[[Attributes], Result], row: Attributes, line: int) -> Result:
    try:
        return convert(row)
    except KeyError as error:
        raise InputError(f"line {line}: the row has no {error.args[0]}; check the dump") from None
    except InputError as error:
        raise InputError(f"line {line}: {error}") from None


def _place(row: Attributes, exclusions: Exclusions) -> tuple[str, str]:
    """A post's thread, and any reason of its own to be left out."""
    kind = row["PostTypeId"]
    if kind not in (_QUESTION, _ANSWER):
        return "", _WIKI
    reason = EXCLUDED if exclusions.cover(_tags(row)) else ""
    thread = row["Id" if kind == _QUESTION else "ParentId"]
    return thread, "deleted" if "DeletionDate" in row else reason


class _Site:
    """Turns rows into records once every post's thread is known."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[str, str]] = {}
        self._accepted: set[str] = set()
        self._authors: set[str] = set()
        self.tags: set[str] = set()

    def survey(self, row: Attributes, exclusions: Exclusions) -> None:
        self._places[row["Id"]] = _place(row, exclusions)
        if answer := row.get("AcceptedAnswerId"):
            self._accepted.add(answer)

    def post(self, row: Attributes) -> Record:
        post_id = row["Id"]
        if skipped := self._skipped(post_id, post_id):
            deleted_at = _time(row["DeletionDate"]) if "DeletionDate" in row else None
            return replace(skipped, edited_at=deleted_at)
        post = self._common(row, post_id, "OwnerUserId", post_id)
        post.text = html_text(limits.within_post_limit(row.get("Body", "")))
        if "LastEditDate" in row:
            post.edited_at = _time(row["LastEditDate"])
        if row["PostTypeId"] == _ANSWER:
            post.channel, post.parent_id, post.url = "answer", post.thread_id, f"/a/{post_id}"
            post.accepted = post_id in self._accepted
            return post
        post.channel, post.url = "question", f"/q/{post_id}"
        post.title = plain_title(limits.within_post_limit(row.get("Title", "")))
        post.groups = _tags(row)
        post.views = cells.count(row.get("ViewCount"), "ViewCount")
        self.tags.update(post.groups)
        return post

    def comment(self, row: Attributes) -> Record:
        comment_id, parent = "c" + row["Id"], row["PostId"]
        if "DeletionDate" in row:
            return Skipped("deleted", comment_id)
        if skipped := self._skipped(comment_id, parent):
            return skipped
        post = self._common(row, comment_id, "UserId", parent)
        post.channel, post.parent_id, post.url = "comment", parent, f"/posts/comments/{row['Id']}"
        markdown = limits.within_post_limit(row.get("Text", ""))
        post.text = html_text(_COMMENT_MARKDOWN.renderInline(markdown))
        return post

    def member(self, row: Attributes) -> Member | None:
        """Only those who posted: nobody else's name is needed."""
        if row["Id"] not in self._authors:
            return None
        return Member(row["Id"], plain_title(row.get("DisplayName", "")), f"/users/{row['Id']}")

    def _skipped(self, record_id: str, post_id: str) -> Skipped | None:
        """Whatever hangs from a post that is left out, or absent, goes with it."""
        thread, reason = self._places.get(post_id, ("", "deleted"))
        if thread and (whole := self._places.get(thread, ("", "deleted"))[1]):
            return Skipped(whole, record_id, thread)
        return Skipped(reason, record_id) if reason else None

    def _common(self, row: Attributes, record_id: str, author_key: str, post_id: str) -> Post:
        author = row.get(author_key, _COMMUNITY_BOT)
        author = "" if author == _COMMUNITY_BOT else author
        self._authors.add(author)
        score = cells.count(row.get("Score"), "Score")
        created_at = _time(row["CreationDate"])
        return Post(
            record_id,
            author,
            created_at,
            thread_id=self._places[post_id][0],
            likes=None if score is None else max(score, 0),
            edited_at=created_at,
        )


def _tags(row: Attributes) -> tuple[str, ...]:
    return tuple(_TAG.findall(row.get("Tags", "")))


def _time(written: str) -> datetime:
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        raise InputError(f"{written[:40]!r} is not a date; check the dump") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
