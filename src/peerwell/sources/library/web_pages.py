"""A fetched page or PDF as a document, without what a site puts around every page."""

import io
import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from urllib.parse import unquote, urlsplit

from peerwell.records import Document
from peerwell.sources.fetching import Answer, plain_address
from peerwell.sources.library.pages import html_document, html_root
from peerwell.sources.library.pdf import read_pdf
from peerwell.sources.library.prose import tidy, written_date
from peerwell.sources.library.unreadable import UnreadableError

_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menubar"}
# Whole ids and classes. On a health site, "consent", "cookies" and "menu" may be the subject.
_FURNITURE = re.compile(
    r"(?:(?:site|main|global|primary|top|mobile)-?)?(?:nav|navbar|navigation|breadcrumbs?)"
    r"|(?:site|main|global|primary|top|mobile)-?(?:menu|header|footer)|skip-?(?:link|to).*"
    r"|comments(?:-area)?|comment-?list|disqus-thread|(?:social-)?shar(?:e|ing)(?:-buttons)?"
    r"|.*cookies?-?(?:banner|notice|consent|bar|law|popup|message|notification|modal).*"
    r"|onetrust.*|cybotcookiebot.*|cc-window|ccc|cky-consent.*|cmplz.*"
)
_AROUND_THE_CONTENT = re.compile(r"(?:page-?)?(?:header|footer)|masthead|colophon|sidebar|menu")
_MAYBE_BANNER = re.compile(r"cookie|consent|gdpr")
_BANNER_WORDS = re.compile(r"\b(?:uses?|accept|allow|reject)\b[\w ]{0,30}\bcookies", re.IGNORECASE)
_BANNER_CHARACTERS = 1500
_MAIN = "self::main or @role='main'"
_FORUM_MARKS = (
    "//meta[@name='generator'][starts-with(@content, 'Discourse')] | //body[@id='phpbb']"
    " | //*[contains(@itemtype, 'DiscussionForumPosting')]"
    " | //script[@type='application/ld+json'][contains(., 'DiscussionForumPosting')]"
)
_DATES = (
    "//meta[@property='article:modified_time']/@content",
    "//*[@itemprop='dateModified' or @itemprop='datePublished']/@*[name()='content' or "
    "name()='datetime']",
)
_JSON_DATE = re.compile(r'"date(?:Modified|Published)"\s*:\s*"([^"]{4,40})"')


@dataclass(frozen=True, slots=True)
class WebPage:
    """Without a document, `reason` says why it is left out."""

    document: Document | None
    reason: str = ""
    links: list[str] = field(default_factory=list)


def is_pdf(answer: Answer) -> bool:
    return answer.body.startswith(b"%PDF-")


def read_web_page(answer: Answer) -> WebPage:
    name = unquote(urlsplit(answer.url).path).strip("/") or urlsplit(answer.url).netloc
    robots = answer.headers.get("X-Robots-Tag", "")
    if is_pdf(answer):
        if "noindex" in robots.lower():
            return WebPage(None, "marked noindex")
        records = read_pdf(io.BufferedReader(io.BytesIO(answer.body)), name)
        return WebPage(next(record for record in records if isinstance(record, Document)))
    if "html" not in answer.headers.get("Content-Type", "html").lower():
        return WebPage(None, "not a web page or PDF")
    root = html_root(
        io.BufferedReader(io.BytesIO(answer.body)), answer.headers.get_content_charset()
    )
    if root.xpath(_FORUM_MARKS):
        return WebPage(None, "part of a forum")
    robots = " ".join([robots, *root.xpath("//meta[@name='robots']/@content")]).lower()
    links = [] if "nofollow" in robots else _links(root, answer.url)
    if "noindex" in robots:
        return WebPage(None, "marked noindex", links)
    changed = _last_change(root)
    _strip_furniture(root)
    try:
        document = html_document(root, name)
    except UnreadableError as error:
        return WebPage(None, error.reason, links)
    return WebPage(replace(document, published_at=changed or document.published_at), links=links)


def _links(root: Any, url: str) -> list[str]:
    base = plain_address(root.xpath("string(//base/@href)"), url) or url
    written = dict.fromkeys(root.xpath("//a[not(contains(@rel, 'nofollow'))]/@href"))
    return [plain_address(link, base) for link in written]


def _last_change(root: Any) -> datetime | None:
    written = [date for path in _DATES for date in root.xpath(path)]
    written += _JSON_DATE.findall(
        " ".join(root.xpath("//script[@type='application/ld+json']/text()"))
    )
    return max(filter(None, map(written_date, written)), default=None)


def _strip_furniture(root: Any) -> None:
    """What holds the main part, or else the heading, is content whatever it is called."""
    mains = root.xpath(f"//*[{_MAIN}]")
    headings = root.xpath("//h1[ancestor::article or not(ancestor::header or ancestor::nav)]")
    anchors = mains[:1] + (mains[0].xpath(".//h1") if mains else headings)[:1]
    kept = {element for anchor in anchors for element in (anchor, *anchor.iterancestors())}
    for element in root.xpath("body//*"):
        if element not in kept and _is_furniture(element):
            element.clear(keep_tail=True)


def _is_furniture(element: Any) -> bool:
    written = f"{element.get('id', '')} {element.get('class', '')}"
    names = written.lower().replace("_", "-").split()
    if element.tag == "nav" or element.get("role") in _ROLES:
        return True
    if element.tag in ("h1", "h2", "h3", "h4", "article"):  # their names come from their words
        return False
    if any(map(_FURNITURE.fullmatch, names)):
        return True
    if element.tag == "footer":  # but a quotation's or a callout's belongs to it
        return not element.xpath("ancestor::blockquote | ancestor::aside")
    if element.tag in ("header", "aside") or any(map(_AROUND_THE_CONTENT.fullmatch, names)):
        # Within the content, an aside is often the warning that matters most.
        is_beside_heading = element.tag == "aside" and element.xpath("../h1")
        return not (is_beside_heading or element.xpath(f"ancestor::*[{_MAIN} or self::article]"))
    if element.tag == "button":  # unless it is the heading of a part that folds away
        return element.get("aria-expanded") is None
    if element.tag == "form" or any(map(_MAYBE_BANNER.search, names)):
        text = tidy(" ".join(element.itertext()))
        is_short = len(text) < _BANNER_CHARACTERS
        return is_short and (element.tag == "form" or bool(_BANNER_WORDS.search(text)))
    return False
