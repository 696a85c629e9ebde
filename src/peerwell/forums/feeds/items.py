"""What a feed's entry says of its post and thread. Each forum program says it differently."""

import calendar
import html
import re
import unicodedata
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from peerwell import files
from peerwell.sources import limits
from peerwell.text.markup import html_text, plain_text, plain_title

OWN = "feed-"  # begins an id that is not the forum's own

_RE = re.compile(r"(?:re|aw|sv|reply to)\s?:\s*", re.IGNORECASE)
_DISCOURSE_GUID = re.compile(r"(?:\S+-)?(post|topic)-(\d+)(?:-\d+)?")
_DISCOURSE_LINK = re.compile(r"/t/[^/]+/(\d+)(?:/(\d{1,9}))?$")
_DISCOURSE_COUNT = re.compile(r"<p><small>\D{0,40}(\d{1,9})[^<]{0,200}</small></p>")
_XENFORO_LINK = re.compile(r"[/.](\d+)/?$")
_PHPBB_COUNT = re.compile(r" — \D{1,40}(\d{1,9}) — \D{1,40}\d")
_BBPRESS_TOPIC = re.compile(r"(?:/topic/|[?&]topic=)([^/&#]+)")
_BBPRESS_COUNT = re.compile(r"\s*<p>[^<:]{1,30}: ([\d,.]{1,12})</p>")
_LAST_LINK = re.compile(r'<a href="([^"<>]*)"[^<>]*>[^<>]*</a>\s*(?:</(?:p|div)>\s*)?$')
_SESSION = re.compile(r"(?<=[?&])sid=\w+&?")


@dataclass
class Item:
    id: str
    url: str
    title: str
    text: str
    at: float | None
    author_name: str
    author: str = ""  # the forum's own id, if it is given
    board: str = ""
    board_name: str = ""
    thread: str = ""  # empty: it must be found by its title
    is_reply: bool = False
    replies: int | None = None  # where the item stands for a thread, and counts its replies
    among_replies: bool = False  # this kind of feed lists replies too
    bumps: bool = False  # a reply brings the thread back into the feed


def digest(*parts: object) -> str:
    """Stands in for what may hold a member's words."""
    return files.digest(repr(parts).encode())


def read_item(entry: Any, address: str) -> Item:
    body = (entry.get("content") or [entry.get("summary_detail") or {}])[0]
    guid, link = entry.get("id", ""), _link(entry.get("link", ""), address)
    when = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    tag = (entry.get("tags") or [{}])[0]
    board = _name(tag.get("label") or tag.get("term") or "")
    title, text = _name(entry.get("title", "")), body.get("value", "")[: limits.POST_CHARACTERS]
    item = Item(
        OWN + digest(_SESSION.sub("", guid) or link or (title, text)),
        link,
        title,
        text,
        calendar.timegm(when) if when else None,
        _author(entry),
        board=board.replace("|", "/"),
        board_name=board,
    )
    if number := re.search(r"[?&]f=(\d+)|\.(\d+)/$", tag.get("scheme") or ""):
        item.board = number[1] or number[2]
    if not any(read(item, entry) for read in (_discourse, _phpbb, _xenforo, _bbpress)):
        _mark_reply(item)
    read_text = plain_text if body.get("type") == "text/plain" else html_text
    item.text = read_text(item.text, not item.is_reply)
    return item


def _discourse(item: Item, entry: Any) -> bool:
    """posts.rss lists posts. The others list threads, each with a count of its posts."""
    guid = _DISCOURSE_GUID.fullmatch(entry.get("id", ""))
    link = _DISCOURSE_LINK.search(urlsplit(item.url).path)
    if not (guid and link):
        return False
    item.thread, item.is_reply = link[1], int(link[2] or 1) > 1
    item.author_name = item.author_name.removeprefix("@").partition(" ")[0]
    if guid[1] == "post":
        item.among_replies = True
        if guid[0].endswith(f"post-{guid[2]}"):  # a thread's own feed gives no post's id
            item.id = guid[2]
    elif counts := list(_DISCOURSE_COUNT.finditer(item.text)):
        item.replies, item.text = max(int(counts[-1][1]) - 1, 0), item.text[: counts[-1].start()]
    return True


def _phpbb(item: Item, _entry: Any) -> bool:
    """Titles read "Board • Re: Subject". A last line gives the author's id, and any count."""
    parts = urlsplit(item.url)
    query = dict(parse_qsl(parts.query))
    if not (parts.path.endswith("viewtopic.php") and query.get("p", "").isdecimal()):
        return False
    item.id, item.thread = query["p"], query.get("t", "")
    item.title = item.title.removeprefix(f"{item.board_name} • ")
    _mark_reply(item)
    words, _, last = item.text.rpartition("<p>")
    if " — " in last and re.search(r"</p><hr ?/?>\s*$", last):
        item.text = words
        if member := re.search(r"mode=viewprofile&(?:amp;)?u=(\d+)", last):
            item.author = member[1]
        if count := _PHPBB_COUNT.search(last, last.index(" — ") + 1):
            item.replies, item.is_reply = int(count[1]), False
        item.among_replies = last.count(" — ") == 1
    return True


def _xenforo(item: Item, entry: Any) -> bool:
    """It lists threads by their last post, cuts them short, and leaves out a count of none."""
    signs = ("bbWrapper" in item.text, "xenforo" in entry.get("id", ""), "threads/" in item.url)
    if not (any(signs[:2]) or (signs[2] and entry.get("id", "").isdecimal())):
        return False
    if not (link := _XENFORO_LINK.search(item.url.partition("?utm")[0])):
        return False
    count = entry.get("slash_comments", "0")
    item.thread, item.bumps = link[1], True
    item.id = OWN + digest("thread", item.thread)
    item.replies = int(count[:9]) if count.isdecimal() else None
    if (more := _LAST_LINK.search(item.text[-2000:])) and item.thread in more[1]:
        item.text = item.text.removesuffix(more[0])
    return True


def _bbpress(item: Item, _entry: Any) -> bool:
    """A reply's title has a prefix in the site's language, which its thread's link lacks."""
    topic, post = _BBPRESS_TOPIC.search(item.url), re.search(r"#post-(\d+)$", item.url)
    count = _BBPRESS_COUNT.match(item.text)
    if not (topic and (post or count)):
        return False
    item.thread = OWN + digest(topic[1])
    if post:
        item.id, item.among_replies = post[1], True
        prefix, colon, rest = item.title.partition(": ")
        if colon and not _letters(unquote(topic[1])).startswith(_letters(prefix)):
            item.title, item.is_reply = rest, True
    elif count:
        item.id, item.bumps = item.thread, True
        item.replies, item.text = int("0" + re.sub(r"\D", "", count[1])), item.text[count.end() :]
    return True


def _letters(words: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", words.casefold())))


def _mark_reply(item: Item) -> None:
    if prefix := _RE.match(item.title):
        item.title, item.is_reply = item.title[prefix.end() :], True


def _name(written: str) -> str:
    return plain_title(html.unescape(written[: limits.NAME_CHARACTERS]))


def _author(entry: Any) -> str:
    """RSS names an author by an e-mail address, which is not kept."""
    name = _name(entry.get("author_detail", {}).get("name") or entry.get("author", ""))
    return f"member-{digest(name)[:8]}" if re.search(r"\S@\S+\.\w", name) else name


def _link(written: str, address: str) -> str:
    try:
        link = urljoin(urljoin(address, "/"), written) if written else ""
        urlsplit(link)
    except ValueError:
        return ""
    link = re.sub(r"[?&](?=#|$)", "", _SESSION.sub("", link))
    return link if re.match(r"https?://", link) and len(link) <= limits.NAME_CHARACTERS else ""
