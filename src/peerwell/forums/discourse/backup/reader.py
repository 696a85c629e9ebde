"""Turns a backup's rows into records, with the same ids as the topic JSON has."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import PurePosixPath

from peerwell.errors import InputError
from peerwell.forums.discourse.backup import tables
from peerwell.forums.discourse.backup.categories import Categories
from peerwell.forums.discourse.backup.survey import Survey
from peerwell.forums.discourse.fields import Page, PostStream
from peerwell.forums.discourse.links import THREADS, post_link, profile_link
from peerwell.records import (
    Block,
    Member,
    Membership,
    Notice,
    Post,
    Record,
    Skipped,
    Snapshot,
    ThreadRead,
)
from peerwell.sources import limits
from peerwell.sources.files.archives import Export, base_name
from peerwell.sources.files.sql_dump import read_dump
from peerwell.sources.options import ReadOptions
from peerwell.text.markup import html_text, plain_title

_MUTED, _TRACKING = 0, 2  # notification levels; the watching ones are higher
_TIE_PREFIX = "message:"
_LOGIN_REQUIRED = (
    "This forum shows nothing to visitors who are not signed in. Peerwell serves only staff, "
    "signed-in members and API keys: show what a key fetches to signed-in members alone."
)


def is_discourse_backup(export: Export) -> bool:
    dumps = export.walk("Looking through the export", _is_dump)
    return any(b"PostgreSQL database dump" in stream.read(4096) for _, stream in dumps)


def read_discourse_backup(export: Export, options: ReadOptions) -> Iterator[Record]:
    if export.path.is_dir() and sum(map(_is_dump, export.names)) > 1:
        raise InputError("it holds several backups; give the newest one")
    survey = Survey(_rows(export, "Finding what is public", tables.FIRST_READING))
    forum = _Forum(survey, options)
    yield Snapshot(_utc(survey.as_of), THREADS, _TIE_PREFIX)
    yield from forum.categories.records()
    yield from forum.members()
    for row in _rows(export, "Reading posts", tables.SECOND_READING):
        yield from forum.records(row)
    if survey.login_required:
        yield Notice(_LOGIN_REQUIRED)


def _is_dump(name: str) -> bool:
    return base_name(name).endswith(".sql") and "uploads" not in PurePosixPath(name).parts[:-1]


def _rows(
    export: Export, step: str, shapes: Mapping[str, type[tables.Row]]
) -> Iterator[tables.Row]:
    for _, stream in export.walk(step, _is_dump):
        yield from read_dump(stream, shapes)
        return  # the uploads that follow are never unpacked


def _utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC)


class _Forum:
    def __init__(self, survey: Survey, options: ReadOptions) -> None:
        self._survey = survey
        self._private_ties = options.private_ties
        self.categories = Categories(survey, options)
        self._reasons = {id_: self._judge(thread) for id_, thread in survey.threads.items()}

    def members(self) -> Iterator[Member]:
        for user in self._survey.users.values():
            signed_up = user.staged != "t" and user.id not in self._survey.anonymous
            yield Member(
                str(user.id),
                user.username,
                profile_link(user.username),
                self._survey.is_suggestible(user),
                _utc(user.created_at) if signed_up and user.created_at else None,
            )

    def records(self, row: tables.Row) -> Iterator[Record]:
        match row:
            case tables.PostText() if ties := self._ties(row):
                yield from ties
            case tables.PostText():
                yield self._post(row)
            case tables.TopicUser() if self._has_seen(row):
                yield ThreadRead(str(row.user_id), str(row.topic_id))
            case tables.CategoryUser() if self._tracks(row):
                yield Membership(str(row.user_id), str(row.category_id))
            case tables.Mute():
                yield Block(str(row.user_id), str(row.muted_user_id))
            case tables.Ignore() if not row.expiring_at or row.expiring_at > self._survey.as_of:
                yield Block(str(row.user_id), str(row.ignored_user_id))

    def _judge(self, thread: tables.Topic) -> str:
        if thread.id in self._survey.drafts:
            return "private"
        as_served = Page(
            thread.id,
            PostStream([]),
            thread.archetype,
            visible=thread.visible == "t",
            deleted_at=str(thread.deleted_at) if thread.deleted_at else None,
        )
        reason = as_served.reason_to_withhold()
        return reason or self.categories.reason_to_withhold(thread.category_id)

    def _has_seen(self, row: tables.TopicUser) -> bool:
        seen = bool(row.last_read_post_number) or row.notification_level == _MUTED
        return seen and row.user_id in self._survey.users and self._reasons.get(row.topic_id) == ""

    def _tracks(self, row: tables.CategoryUser) -> bool:
        return (
            (row.notification_level or 0) >= _TRACKING
            and row.user_id in self._survey.users
            and self.categories.is_shown_to(row.category_id, row.user_id)
        )

    def _ties(self, row: tables.PostText) -> list[Post]:
        """Only of messages between members: not warnings, flags or automatic ones."""
        thread, users = self._survey.threads.get(row.topic_id), self._survey.users
        if not (self._private_ties and thread and thread.archetype == "private_message"):
            return []
        if thread.deleted_at or thread.subtype not in (None, "user_to_user"):
            return []
        if row.reason_to_withhold() or row.user_id not in users:
            return []
        return [
            Post(
                f"{_TIE_PREFIX}{row.id}:{place}",
                str(row.user_id),
                _utc(row.created_at),
                channel="message",
                recipient=str(other),
            )
            for place, other in enumerate(sorted(self._survey.participants[thread.id]))
            if other != row.user_id and other in users
        ]

    def _post(self, row: tables.PostText) -> Post | Skipped:
        survey = self._survey
        if reason := self._reasons.get(row.topic_id, "deleted"):
            home = survey.threads[row.topic_id].category_id if row.topic_id in survey.threads else 0
            by_category = home and reason == self.categories.reason_to_withhold(home)
            groups = (str(home),) if by_category and not row.reason_to_withhold() else ()
            as_of = _utc(survey.as_of)
            return Skipped(reason, str(row.id), str(row.topic_id), edited_at=as_of, groups=groups)
        if reason := row.reason_to_withhold():
            return Skipped(reason, str(row.id), edited_at=_utc(survey.as_of))
        thread = survey.threads[row.topic_id]
        parent = survey.post_at(thread.id, row.reply_to_post_number or 1)
        post = Post(
            id=str(row.id),
            author=str(row.user_id) if row.user_id in survey.users else "",
            created_at=_utc(row.created_at),
            thread_id=str(thread.id),
            parent_id="" if parent in (None, row.id) else str(parent),
            groups=(str(thread.category_id),),
            channel="thread" if row.post_number == 1 else "reply",
            text=html_text(limits.within_post_limit(row.cooked), row.post_number == 1),
            url=post_link(thread.id, thread.slug, row.post_number),
            likes=survey.likes(row.id),
            accepted=row.id in survey.accepted,
            edited_at=_utc(row.updated_at or row.created_at),
        )
        if row.post_number == 1:
            post.title = plain_title(limits.within_post_limit(thread.title))
            post.tags = survey.tags(thread.id)
            post.views = thread.views
        return post
