"""A member's own words: markup goes, and so does what is surely quoted from somebody else.

Stripping is repeated until nothing changes, so that stored text comes through a second import
as it is.
"""

import html
import re
from collections.abc import Callable

from peerwell.text.bbcode import from_bbcode, from_phpbb, without_open_quotes
from peerwell.text.html_posts import from_html, from_typed_html, looks_like_html
from peerwell.text.quotes import without_answered_lines

_PASSES = 5  # exports escape their HTML twice at worst
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")
# A misread letter becomes two or more. Passing over the rest saves most of ftfy's time.
_MAY_BE_GARBLED = re.compile(r"[^\x00-\x7f](?:[^\x00-\x7f]|(?<=[ÂÃ\x80-\x9f]))")
_LINE_BREAK = re.compile(r"\r\n?|[\v\f]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff]")


def plain_text(text: str, opens: bool = False) -> str:
    """Text that may or may not hold HTML, BBCode or quoted lines. "a1c <7 and >5" is unharmed.

    A post that `opens` its thread has nobody to answer, so a quotation that names nobody stays.
    """
    return _until_stable(lambda text: _strip_once(text, opens), text)


def html_text(markup: str, opens: bool = False) -> str:
    """Text that is known to be HTML, with a line for each paragraph."""
    return plain_text(from_html(_printable(markup)), opens)


def plain_title(title: str) -> str:
    """A title on one line, without markup."""
    return _until_stable(lambda text: " ".join(_strip_markup(text).split()), title)


def mended(text: str) -> str:
    """Text as it was written, if it was once read in the wrong encoding, as in "cafÃ©"."""
    if text.isascii() or not _MAY_BE_GARBLED.search(text):
        return text
    from ftfy import fix_encoding  # slow to import

    return fix_encoding(text)


def _until_stable(strip: Callable[[str], str], text: str) -> str:
    for _ in range(_PASSES):
        before, text = text, strip(text)
        if text == before:
            break
    return text


def _strip_once(text: str, opens: bool) -> str:
    stripped = _strip_markup(text)
    if stripped != text:  # what is quoted shows only when all of the markup has gone
        stripped = _until_stable(_strip_markup, stripped)
    if "[" in stripped:
        stripped = without_open_quotes(stripped)
    return (without_answered_lines(stripped, opens) if ">" in stripped else stripped).strip()


def _strip_markup(text: str) -> str:
    text = _printable(text)
    if "<" in text:
        text = from_phpbb(text)
    if "[" in text:
        text = from_bbcode(text)
    if "<" in text and looks_like_html(text):
        return from_typed_html(text)
    return _unescape(text)


def _printable(text: str) -> str:
    text = mended(text)  # before spaces are merged, since garbled letters can hold no-break ones
    if _UNPRINTABLE.search(text):
        return _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", text))
    return text


def _unescape(text: str) -> str:
    # html.unescape alone would also change the "&copy=1" of a web address.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text
