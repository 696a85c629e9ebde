"""Discourse threads as its API serves them: /t/ID.json, further pages, and /site.json."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from peerwell.errors import InputError
from peerwell.forums.discourse.fields import ANONYMISED, Category, Page, ServedPost, Site, decode
from peerwell.forums.discourse.links import category_link, post_link, profile_link
from peerwell.records import Board, Group, Member, Notice, Post, Record, Skipped, ThreadListing
from peerwell.sources import limits
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.files.archives import Export, base_name, reading
from peerwell.sources.files.lines import whole_json
from peerwell.sources.options import ReadOptions
from peerwell.text.markup import html_text, plain_text, plain_title
from peerwell.text.plurals import counted

_THREAD_KEY = re.compile(rb'"post_stream"\s*:')
_SITE = "site.json"
_UNKNOWN_CATEGORY, _NOT_INCLUDED = "category not in site.json", "category not named"
TRANSLATED = "translated, and saved without include_raw=true"


@dataclass
class _Thread:
    """What all of a thread's files say together. Text is left for the second reading."""

    page: Page | None = None  # the newest that describes the thread itself
    as_of: datetime | None = None
    # By post id: when it last changed, whether it is withheld, and the file with that copy.
    copies: dict[int, tuple[datetime, bool, int]] = field(default_factory=dict)
    ids_by_number: dict[int, int] = field(default_factory=dict)
    reason: str = ""
    lost_tags: bool = False

    def add(self, page: Page, file: int) -> None:
        for post in page.post_stream.posts:
            copy = (post.changed_at, bool(post.reason_to_withhold()), file)
            self.copies[post.id] = max(copy, self.copies.get(post.id, copy))
            self.ids_by_number[post.post_number] = post.id
        if page.archetype is not None:
            self.reason = self.reason or page.reason_to_withhold()
            as_of = page.latest_change()
            if self.as_of is None or (as_of is not None and as_of > self.as_of):
                self.page, self.as_of = page, as_of
        if page.tags and page.was_signed_in():  # nothing tells staff-only tags from the rest
            page.tags, self.lost_tags = None, True
        page.post_stream.posts, page.details = [], None

    def parent_of(self, post: ServedPost) -> str:
        parent = self.ids_by_number.get(post.reply_to_post_number or 1)
        return "" if parent is None or parent == post.id or self.copies[parent][1] else str(parent)


def is_discourse_json(export: Export) -> bool:
    files = export.walk("Looking through the export", _is_json)
    return any(_THREAD_KEY.search(stream.read(1 << 20)) for _, stream in files)


def read_discourse_json(export: Export, options: ReadOptions) -> Iterator[Record]:
    """Read twice, since site.json and a thread's other pages may come anywhere."""
    threads, site = _survey(export)
    categories = _Categories(site or _site_beside(export), options)
    for thread in threads.values():
        if thread.page is None:
            thread.reason = "topic details missing"
        else:
            thread.reason = thread.reason or categories.admit(
                thread.page.category_id, len(thread.copies)
            )
    yield from categories.boards()
    categories.require_choice()
    yield from categories.groups()
    yield from categories.excluded.missing()
    members: dict[str, Member] = {}
    for file, (name, content) in enumerate(_json_files(export, "Reading posts")):
        if _THREAD_KEY.search(content):
            with reading(name):
                yield from _page_records(decode(content, Page), file, threads, members)
    yield from members.values()
    yield from _listings(threads)
    yield from categories.notices()
    if untagged := sum(thread.lost_tags and not thread.reason for thread in threads.values()):
        yield Notice(
            f"The tags of {counted(untagged, 'thread')} saved while signed in were left out, since "
            "some may be for staff only. To bring tags in, save the threads while signed out."
        )


def _is_json(name: str) -> bool:
    return base_name(name).endswith(".json")


def _json_files(export: Export, step: str) -> Iterator[tuple[str, bytes]]:
    for name, stream in export.walk(step, _is_json):
        with reading(name):
            content = whole_json(stream)
        yield name, content


def _survey(export: Export) -> tuple[dict[int, _Thread], Site | None]:
    threads: dict[int, _Thread] = defaultdict(_Thread)
    site = None
    for file, (name, content) in enumerate(_json_files(export, "Reading threads")):
        with reading(name):
            if base_name(name) == _SITE:
                site = decode(content, Site)
            elif _THREAD_KEY.search(content):
                page = decode(content, Page)
                threads[page.id].add(page, file)
            else:  # a thread list, say; but an empty or cut-off download must not pass for one
                decode(content, object)
    return threads, site


def _site_beside(export: Export) -> Site | None:
    path = export.path.resolve().parent / _SITE
    if not path.is_file():
        return None
    with reading(_SITE), path.open("rb") as file:
        return decode(whole_json(file), Site)


def _page_records(
    page: Page, file: int, threads: dict[int, _Thread], members: dict[str, Member]
) -> Iterator[Record]:
    thread = threads[page.id]
    for post in page.post_stream.posts:
        if thread.copies[post.id][2] != file:
            continue
        if thread.page is None:
            yield Skipped(thread.reason)
        elif thread.reason:
            yield Skipped(thread.reason, str(post.id), str(page.id))
        elif reason := post.reason_to_withhold():
            yield Skipped(reason, str(post.id), edited_at=post.changed_at)
        elif post.lacks_own_words:
            yield Skipped(TRANSLATED)
        else:
            record = post_record(post, thread.page, thread.parent_of(post))
            if record.author:
                members[record.author] = member_record(post)
            yield record


def post_record(post: ServedPost, thread: Page, parent_id: str) -> Post:
    record = Post(
        id=str(post.id),
        author=str(post.user_id or ""),
        created_at=post.created_at,
        thread_id=str(thread.id),
        parent_id=parent_id,
        groups=(str(thread.category_id),),
        channel="thread" if post.post_number == 1 else "reply",
        text=_own_words(post),
        url=post_link(thread.id, thread.slug, post.post_number),
        likes=post.likes(),
        accepted=bool(post.accepted_answer),
        edited_at=post.changed_at,
    )
    if post.post_number == 1:
        record.title = plain_title(limits.within_post_limit(thread.title))
        record.tags = thread.tag_names()
        record.views = thread.views
    return record


def _own_words(post: ServedPost) -> str:
    """A forum that translates its posts serves the translation as `cooked`."""
    if post.is_localized:
        return plain_text(limits.within_post_limit(post.raw), post.post_number == 1)
    return html_text(limits.within_post_limit(post.cooked or ""), post.post_number == 1)


def member_record(post: ServedPost) -> Member:
    name = post.username or ""
    return Member(
        id=str(post.user_id),
        name=name,
        url=profile_link(name),
        suggestible=not (post.user_suspended or post.staged or ANONYMISED.fullmatch(name)),
    )


def group_record(category: Category) -> Group:
    return Group(str(category.id), category.name, category_link(category.id, category.slug))


def _listings(threads: dict[int, _Thread]) -> Iterator[Record]:
    incomplete: list[int] = []
    for thread_id, thread in threads.items():
        if thread.reason or thread.page is None or thread.as_of is None:
            continue
        if listed := thread.page.post_stream.stream:
            yield ThreadListing(str(thread_id), tuple(map(str, listed)), thread.as_of)
            if (missing := len(listed) - len(thread.copies)) > 0:
                yield Skipped("missing from the export", count=missing)
                incomplete.append(thread_id)
    if incomplete:
        yield Notice(
            "Some posts are listed but not in the export, as Discourse serves 20 at a time. "
            f"Threads affected: {len(incomplete):,}, such as {incomplete[0]}. "
            f"Add their further pages (/t/{incomplete[0]}.json?page=2) and import again."
        )


class _Categories:
    """Decides which categories come in. One of unknown standing needs the user's word."""

    def __init__(self, site: Site | None, options: ReadOptions) -> None:
        self._known = {item.id: item for item in site.categories} if site else {}
        self.excluded = Exclusions(options.exclude_groups)
        self._included = Exclusions(options.include_groups) if options.include_groups else None
        # A visitor's site.json leaves restricted categories out, so "all" never overrules one.
        self._all_open = options.all_groups and not self._known
        self._public = set() if self._known else set(options.public_groups)
        self._admitted: set[int] = set()
        self._unchosen: Counter[int] = Counter()
        self._posts: Counter[int] = Counter()
        for category in self._known.values():  # one with no threads is no typing mistake
            self.excluded.cover(category.names())

    def admit(self, category_id: int | None, posts: int) -> str:
        """Take in a thread of this category, or say why not."""
        if category_id is None:
            return "private"
        self._posts[category_id] += posts
        reason = self._reason(category_id)
        if reason in (_UNKNOWN_CATEGORY, _NOT_INCLUDED):
            self._unchosen[category_id] += 1
        elif not reason:
            self._admitted.add(category_id)
        return reason

    def boards(self) -> Iterator[Board]:
        for id_, posts in self._posts.items():
            category, reason = self._category(id_), self._reason(id_)
            closed = bool(category.read_restricted) or reason == "restricted category"
            public = not closed if id_ in self._known else None
            named = self._included or (self._known and public is None)  # "all" never overrules
            option = "include_groups" if named else "" if public else "public_groups"
            yield Board(str(id_), category.name, public, posts, option, closed)

    def require_choice(self) -> None:
        self.excluded.require_all_met()
        if self._admitted or not self._unchosen:
            return
        if self._included:
            raise InputError(
                "none of its threads is in a category that was named. Its categories, by id, are "
                f"{self._listed()}. Say which are public (--include-group ID)"
            )
        if not self._known:
            raise InputError(
                "it has no site.json to say which categories are restricted. Its categories, by "
                f"id, are {self._listed()}. Save the forum's /site.json among the threads, or say "
                "which categories are public (--include-group ID, or --all-groups)"
            )

    def groups(self) -> Iterator[Group]:
        return (group_record(self._category(id_)) for id_ in sorted(self._admitted))

    def notices(self) -> Iterator[Notice]:
        if self._unchosen:
            yield Notice(
                f"These categories were left out, by id: {self._listed()}. To take one in, name "
                "every category that is public (--include-group ID)."
            )

    def _listed(self) -> str:
        found = sorted(self._unchosen.items())
        return ", ".join(f"{id_} with {counted(threads, 'thread')}" for id_, threads in found)

    def _category(self, category_id: int) -> Category:
        unnamed = Category(category_id, f"Category {category_id}", read_restricted=False)
        return self._known.get(category_id, unnamed)

    def _reason(self, category_id: int | None) -> str:
        lineage: dict[int, Category] = {}
        while category_id is not None and category_id not in lineage:
            lineage[category_id] = self._category(category_id)
            category_id = lineage[category_id].parent_category_id
        names = [name for category in lineage.values() for name in category.names()]
        if self.excluded.cover(names):
            return EXCLUDED
        if any(category.read_restricted for category in lineage.values()):
            return "restricted category"
        if self._included:
            return "" if self._included.cover(names) else _NOT_INCLUDED
        known = category_id is None and lineage.keys() <= self._known.keys()  # or parents loop
        chosen = self._all_open or not self._public.isdisjoint(names)
        return "" if known or chosen else _UNKNOWN_CATEGORY
