"""The addresses that a sitemap, or an index of sitemaps, lists."""

import re
from dataclasses import dataclass
from datetime import datetime

from lxml import etree

from peerwell.sources import limits
from peerwell.sources.fetching import FetchError, unzipped
from peerwell.sources.library.prose import written_date

_GZIP = b"\x1f\x8b"
_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)\b")


@dataclass(frozen=True, slots=True)
class Sitemap:
    is_index: bool
    entries: dict[str, datetime | None]  # each address, and when it last changed


def is_sitemap(content: bytes) -> bool:
    return content.startswith(_GZIP) or bool(_ROOT.search(content[:4000]))


def read_sitemap(content: bytes) -> Sitemap:
    """One that is cut short is refused, since the pages that it lacks would seem to be gone."""
    if content.startswith(_GZIP):
        content = unzipped(content, limits.SITEMAP_BYTES)
    if not _ROOT.search(content[:4000]):
        raise FetchError("it is not a sitemap")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError:
        raise FetchError("it is not valid XML") from None
    if root.getroottree().docinfo.doctype:
        raise FetchError("it has a DOCTYPE, which a sitemap may not")
    entries = {
        address: written_date(entry.findtext("{*}lastmod") or "")
        for entry in root.iterchildren("{*}url", "{*}sitemap")
        if (address := (entry.findtext("{*}loc") or "").strip())
    }
    return Sitemap(etree.QName(root).localname == "sitemapindex", entries)
