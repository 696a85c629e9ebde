"""One document from a file of text, Markdown or HTML. Its id is the file's name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding
from lxml import etree

from peerwell.errors import InputError
from peerwell.records import Document, LibraryRecord
from peerwell.sources import limits
from peerwell.sources.files.archives import Stream, base_name
from peerwell.sources.library.prose import prose, tidy, written_date
from peerwell.sources.library.unreadable import UnreadableError
from peerwell.text.links import full_link
from peerwell.text.markup import mended

# Unlike a post, a page keeps what it quotes: leaflets set their warnings that way.
_BLOCKS = frozenset(
    "address article aside blockquote br caption dd details div dt figcaption footer h1 h2 h3 h4 "  # noqa: SIM905
    "h5 h6 header hr li ol p pre section summary table tr ul".split()
)
_DROPPED = {"head", "script", "style", "template", "noscript", "svg", "nav", "select", "iframe"}
_DROPPED |= {"del", "s", "strike"}  # without its line, a dose that is struck out would stand
# With those that a page declares. Among all encodings, a short French leaflet passes for Polish.
_LIKELY_ENCODINGS = ("utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252")
_FRONT_MATTER = re.compile(r"---\r?\n(\w+:.{0,5000}?)\n---\r?\n", re.DOTALL)
_FRONT_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)


def read_text(stream: Stream, name: str) -> Iterator[LibraryRecord]:
    yield page(name, "", tidy(_decoded(stream)))


def read_markdown(stream: Stream, name: str) -> Iterator[LibraryRecord]:
    from markdown_it import MarkdownIt  # slow to import, and only this format needs it

    text, title = _within_limit(_decoded(stream)), ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = "".join(_FRONT_TITLE.findall(front[1])[:1]).strip().strip("\"'")
    root = _parsed(MarkdownIt("commonmark").enable("table").render(text))
    yield page(name, title or prose(root.find(".//h1")), prose(root, _BLOCKS, _DROPPED))


def read_html(stream: Stream, name: str) -> Iterator[LibraryRecord]:
    yield html_document(html_root(stream), name)


def html_root(stream: Stream, encoding: str | None = None) -> Any:
    """`encoding` is the one that a web server named."""
    return _parsed(_decoded(stream, encoding))


def html_document(root: Any, name: str) -> Document:
    """The page's main part if it marks one, with the address, site and date that it declares."""
    main = next(iter(root.xpath("//main | //*[@role='main']")), root)
    title = prose(main.find(".//h1")) or prose(root.find("head/title"))
    url = root.xpath("string(//link[@rel='canonical']/@href)") or _declared(root, "og:url")
    return replace(
        page(name, title, prose(main, _BLOCKS, _DROPPED)),
        url=full_link(str(url).strip(), ""),
        source=_declared(root, "og:site_name"),
        published_at=written_date(_declared(root, "article:published_time")),
    )


def html_prose(markup: str) -> str:
    return prose(_parsed(markup), _BLOCKS, _DROPPED)


def page(name: str, title: str, text: str) -> Document:
    """A file's document, in no collection yet. Without a title, the file's name serves."""
    if not text:
        raise UnreadableError("no text", "it has no text; check that it is the right file")
    file_name = PurePosixPath(name).name
    stem = PurePosixPath(file_name[: len(base_name(file_name))]).stem
    title = tidy(title)[: limits.NAME_CHARACTERS] or re.sub(r"_+", " ", stem)
    return Document(name, "", title, _within_limit(text))


def whole_file(stream: Stream, limit: int) -> bytes:
    content = stream.read(limit + 1)
    if len(content) > limit:
        raise too_long(f"{limit:,} bytes")
    return content


def too_long(limit: str) -> UnreadableError:
    return UnreadableError("too long", f"it is over the limit of {limit}; split it into parts")


def _within_limit(text: str) -> str:
    if len(text) > limits.DOCUMENT_CHARACTERS:
        raise too_long(f"{limits.DOCUMENT_CHARACTERS:,} characters")
    return text


def _decoded(stream: Stream, encoding: str | None = None) -> str:
    content = whole_file(stream, limits.DOCUMENT_MARKUP_BYTES)
    if encoding and encoding != "iso-8859-1":  # which old servers say of everything
        with suppress(LookupError, ValueError):
            return mended(content.decode(encoding))
    likely = [*_LIKELY_ENCODINGS, *filter(None, [any_specified_encoding(content)])]
    if (match := from_bytes(content, cp_isolation=likely).best()) is None:
        raise UnreadableError("not UTF-8", "its text encoding is not known; save it as UTF-8")
    return mended(str(match))


def _parsed(markup: str) -> Any:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(markup.encode(), parser)
    if root is None:
        return etree.Element("html")
    if parser.error_log.filter_from_fatals():  # the parser stopped, and the rest would be lost
        raise InputError("its HTML is too deep or too large to read; save it as text or PDF")
    return root


def _declared(root: Any, name: str) -> str:
    return tidy(root.xpath("string(//meta[@property=$name]/@content)", name=name))
