"""The forums, topics and replies in WordPress's export. Nothing else of an item is taken."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any, cast
from xml.etree.ElementTree import Element

from peerwell.errors import InputError
from peerwell.sources.files.archives import Stream
from peerwell.sources.library.xml_records import xml_records
from peerwell.sources.withholding import DELETED, HIDDEN, PRIVATE

FORUM, TOPIC, REPLY = "forum", "topic", "reply"
ITEM, AUTHOR, SITE = "item", "wp:author", "wp:base_blog_url"

_OPEN = ("publish", "closed")  # a closed topic can still be read
_REASONS = {"private": PRIVATE, "hidden": HIDDEN, "trash": DELETED, "spam": "spam"}
_PRIVATE_MARKS = ("_bbp_reply_is_private", "_bbp_topic_is_private")  # of common plug-ins
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))


@dataclass(frozen=True, slots=True)
class Item:
    """Where a forum, topic or reply stands, and any reason of its own to stay out."""

    id: str
    kind: str
    parent: str  # a forum's or topic's forum, or a reply's topic; '' for none
    reason: str
    link: str
    name: str  # of a forum


class _Mended:
    """WordPress writes out whatever was pasted into a post, even bytes that XML forbids."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._started = False

    def read(self, size: int) -> bytes:
        while block := self._stream.read(size):
            text = self._decoder.decode(block.translate(None, _CONTROLS))
            if not self._started:  # plug-ins leave blank lines before the declaration
                text = re.sub(r"\A\s*(?:<\?xml[^>]*>)?", "", text)
            if text:
                self._started = True
                return text.encode()
        return b""


def elements(stream: Stream) -> Iterator[Element]:
    return xml_records(cast(Any, _Mended(stream)), (ITEM, AUTHOR, SITE, "wp:wxr_version"))


def value(element: Element, tag: str) -> str:
    return next((child.text or "" for child in element if child.tag == tag), "").strip()


def meta(element: Element) -> dict[str, str]:
    rows = (child for child in element if child.tag == "wp:postmeta")
    return {value(row, "wp:meta_key"): value(row, "wp:meta_value") for row in rows}


def forum_item(element: Element) -> Item | None:
    """None for the blog's own posts, pages, attachments and the rest."""
    kind = value(element, "wp:post_type")
    if kind not in (FORUM, TOPIC, REPLY):
        return None
    if not (id_ := value(element, "wp:post_id")).isdigit():
        raise InputError(f"a {kind} has no id; export the site again")
    marks = meta(element)
    noted = {TOPIC: marks.get("_bbp_forum_id"), REPLY: marks.get("_bbp_topic_id")}.get(kind)
    parent = value(element, "wp:post_parent").lstrip("0") or (noted or "").lstrip("0")
    link = "" if kind == REPLY else value(element, "link")
    name = value(element, "title") if kind == FORUM else ""
    return Item(id_, kind, parent, _reason(element, marks), link, name)


def _reason(element: Element, marks: dict[str, str]) -> str:
    if (status := value(element, "wp:status")) not in _OPEN:
        return _REASONS.get(status, "not published")
    if value(element, "wp:post_password"):
        return "behind a password"
    return PRIVATE if any(marks.get(mark, "").strip("0") for mark in _PRIVATE_MARKS) else ""


def time_of(element: Element, tag: str, zone: tzinfo) -> datetime | None:
    """Posts that were moved from another forum may have only the site's local time."""
    for name, its_zone in ((f"{tag}_gmt", UTC), (tag, zone)):
        try:
            return datetime.fromisoformat(value(element, name)).replace(tzinfo=its_zone)
        except ValueError:
            continue
    return None
