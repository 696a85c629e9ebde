"""A bbPress forum, from the files of WordPress's Tools, Export."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zoneinfo import ZoneInfo

from peerwell.errors import InputError
from peerwell.forums.bbpress import items
from peerwell.forums.bbpress.items import FORUM, REPLY, TOPIC, Item, value
from peerwell.records import Board, Group, Notice, Post, Record, Skipped
from peerwell.sources import limits
from peerwell.sources.addresses import pseudonyms, shown_name
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.files.archives import Export, reading
from peerwell.sources.files.sniffing import FileKind
from peerwell.sources.options import ReadOptions
from peerwell.sources.unproven import UnprovenGroups
from peerwell.text.links import full_link
from peerwell.text.markup import plain_text, plain_title

WORDPRESS = FileKind((".xml", ".wxr"), re.compile(rb'xmlns:wp="https?://wordpress\.org/export/'))
_NO_TOPIC = "its topic is not in the export"


def read_bbpress(export: Export, options: ReadOptions) -> Iterator[Record]:
    """Read twice, since a reply may come before its topic, and a topic before its forum."""
    site = _Site(options)
    for element in _elements(export, "Reading threads"):
        site.survey(element)
    forums = _Forums(site.items, options)
    yield from forums.excluded.missing()
    orphans = 0
    for element in _elements(export, "Reading posts"):
        if element.tag == items.ITEM and (item := items.forum_item(element)) and item.kind != FORUM:
            record = site.record(element, site.items[item.id], forums)
            orphans += record == Skipped(_NO_TOPIC)
            yield record
    yield from forums.report()
    if orphans:
        yield Notice(
            "Some replies were left out, since only their topics can show that they are public. "
            "In WordPress, export All content."
        )


def _elements(export: Export, step: str) -> Iterator[Element]:
    for name, stream in WORDPRESS.files(export, step):
        with reading(name):
            yield from items.elements(stream)


class _Forums:
    """A forum is public only if every forum above it is."""

    def __init__(self, found: dict[str, Item], options: ReadOptions) -> None:
        homes = {item.parent for item in found.values() if item.kind == TOPIC}
        if not homes:
            raise InputError(
                "it is a WordPress export with no bbPress topics; in Tools, Export, choose "
                "All content"
            )
        self._known = {id_: item for id_, item in found.items() if item.kind == FORUM}
        self.excluded = Exclusions(options.exclude_groups)
        self._standings = {id_: self._standing(id_) for id_ in homes | self._known.keys()}
        unproven = {id_: self._name(id_) for id_, it in self._standings.items() if it is None}
        self._unproven = UnprovenGroups("forum", unproven, options)
        self._admitted: set[str] = set()
        self._posts: Counter[str] = Counter()

    def admit(self, forum: str) -> str:
        """Take in a post of this forum, or say why not."""
        self._posts[forum] += 1
        standing = self._standings[forum]
        reason = self._unproven.reason(forum) if standing is None else standing
        if not reason:
            self._admitted.add(forum)
        return reason

    def report(self) -> Iterator[Record]:
        for id_, posts in self._posts.items():
            if id_ and self._standings[id_] is not None:
                closed = self._standings[id_] not in ("", EXCLUDED)
                public = not (closed or (id_ in self._known and self._known[id_].reason))
                yield Board(id_, self._name(id_), public, posts, barred=not public)
        for id_ in sorted(self._admitted - {""}):
            link = self._known[id_].link if id_ in self._known else ""
            yield Group(id_, self._name(id_), full_link(link, ""))
        yield from self._unproven.report(bool(self._admitted))

    def _name(self, id_: str) -> str:
        return plain_title(self._known[id_].name[:500]) if id_ in self._known else f"Forum {id_}"

    def _standing(self, id_: str) -> str | None:
        """A reason to stay out, '' if public, or None if the export lacks a forum that decides."""
        lineage: list[str] = []
        while id_ and id_ not in lineage:
            lineage.append(id_)
            if id_ in self._known:
                id_ = self._known[id_].parent
        if self.excluded.cover([*lineage, *map(self._name, lineage)]):
            return EXCLUDED
        if any(self._known[it].reason for it in lineage if it in self._known):
            return "in a forum that is not public"
        return None if id_ else ""


class _Site:
    def __init__(self, options: ReadOptions) -> None:
        self.items: dict[str, Item] = {}
        self._authors: dict[str, tuple[str, str]] = {}  # by login, which may be an address
        self._address = ""
        self._zone, self._pseudonyms = ZoneInfo(options.timezone), pseudonyms(options)

    def survey(self, element: Element) -> None:
        if element.tag == items.AUTHOR:
            if (id_ := value(element, "wp:author_id")).isdigit():
                name = shown_name(value(element, "wp:author_display_name"), id_)
                self._authors[value(element, "wp:author_login")] = id_, name
        elif element.tag == items.SITE:
            address = (element.text or "").partition("//")[2].strip()
            if self._address not in ("", address):
                raise InputError("it holds the exports of several sites; import one to a workspace")
            self._address = address
        elif item := items.forum_item(element):
            earlier = self.items.get(item.id)
            if not (earlier and earlier.reason):  # what any file withholds stays out
                self.items[item.id] = item

    def record(self, element: Element, item: Item, forums: _Forums) -> Record:
        topic = item if item.kind == TOPIC else self.items.get(item.parent)
        if topic is None or topic.kind != TOPIC:
            return Skipped(item.reason, item.id) if item.reason else Skipped(_NO_TOPIC)
        if reason := topic.reason:
            return Skipped(reason, item.id, topic.id)
        if item.reason:
            return Skipped(item.reason, item.id)
        if reason := forums.admit(topic.parent):
            return Skipped(reason, item.id, topic.id)
        return self._post(element, item, topic)

    def _post(self, element: Element, item: Item, topic: Item) -> Post:
        if not (created_at := items.time_of(element, "wp:post_date", self._zone)):
            raise InputError(f"the {item.kind} {item.id} has no date; export the site again")
        marks = items.meta(element)
        post = Post(item.id, "", created_at, topic.id, url=full_link(topic.link, ""))
        post.author, post.author_name = self._author(value(element, "dc:creator"), marks)
        post.groups = (topic.parent,) if topic.parent else ()
        post.edited_at = items.time_of(element, "wp:post_modified", self._zone)
        content = limits.within_post_limit(value(element, "content:encoded"))
        post.text = plain_text(content, opens=item.kind == TOPIC)
        if item.kind == REPLY:
            post.channel, post.parent_id = "reply", self._answered(item, marks)
            post.url = full_link(value(element, "link"), "") or post.url
            return post
        post.channel = "thread"
        post.title = plain_title(limits.within_post_limit(value(element, "title")))
        tags = (child for child in element if child.get("domain") == "topic-tag")
        post.tags = tuple(plain_title(tag.text.replace("|", " ")) for tag in tags if tag.text)
        return post

    def _answered(self, reply: Item, marks: dict[str, str]) -> str:
        other = self.items.get(marks.get("_bbp_reply_to", ""))
        if other and other is not reply and other.parent == reply.parent and not other.reason:
            return other.id
        return reply.parent

    def _author(self, login: str, marks: dict[str, str]) -> tuple[str, str]:
        """A guest is nobody in particular, whichever account WordPress filed the post under."""
        if not login or marks.get("_bbp_anonymous_name") or marks.get("_bbp_anonymous_email"):
            return "", ""
        if login not in self._authors:
            id_ = self._pseudonyms.of("login", login)
            self._authors[login] = id_, shown_name(login, id_)
        return self._authors[login]
