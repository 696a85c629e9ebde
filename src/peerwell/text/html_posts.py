"""The words of a post in HTML.

The tags are read in one pass, and no tree is built: a tree takes time with the square of the
nesting, and closes an unclosed quotation around the member's own words.
"""

import html
import re
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from peerwell.text.quotes import as_quoted_lines, has_words

_BLOCKS = (
    "address|article|aside|blockquote|br|caption|center|dd|details|div|dl|dt|fieldset|figcaption"
    "|figure|footer|h[1-6]|header|hr|legend|li|ol|p|pre|section|summary|table|td|th|tr|ul"
)
_INLINE = (
    "a|abbr|audio|b|big|body|cite|code|del|em|font|head|html|i|iframe|img|ins|kbd|mark|s|script"
    "|small|source|span|strike|strong|style|sub|sup|svg|tbody|thead|time|tt|u|use|video|wbr"
)
_BLOCK = re.compile(_BLOCKS)
_ATTRIBUTE = (
    r"""\s++(?:[\w:-]++\s*+=\s*+(?:"[^"]{0,5000}+"|'[^'<]*+'|[^\s<>]++)"""
    r"|open|controls|hidden|allow\w++|data-[\w-]++)"
)
_KNOWN_TAG = rf"/?(?:{_BLOCKS}|{_INLINE})(?:{_ATTRIBUTE}){{0,50}}+\s*+/?>"
# "<b and >a" or a lone "<s>" is somebody's typing; a closing tag or a line break is not.
_SIGN_OF_HTML = re.compile(
    rf"<(?:/(?:{_BLOCKS}|{_INLINE})>|(?:br|hr|p) ?/?>|(?:img|br|blockquote)\s[^<>]*>|blockquote>"
    r"|div class=)",
    re.IGNORECASE,
)
_TYPED_BRACKET = re.compile(rf"<(?!{_KNOWN_TAG}|!--)", re.IGNORECASE)
_TAG_OR_COMMENT = re.compile(
    r"""<!--.*?-->|<(/?)([a-z][^\s/<>]*+)((?:="[^"]{0,5000}+"|[^<>](?:[^<>=]|=(?!"))*+){0,200}+)>""",
    re.IGNORECASE | re.DOTALL,
)
_VALUES = re.compile(r"""\s([\w-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++))""")

_NO_WORDS = ("script", "style", "iframe", "svg")
_BOXES = ("div", "aside", "blockquote", "table", "td", "fieldset", "p", "cite")
# Each forum program has its own classes for a quotation and its heading, nearly all with this
# word in them. The rest are link previews, picture sizes and poll counts.
_OTHERS_CLASS = re.compile(
    r"(?<!no-)(?<!has-)(?<!with-)(?<!un)(?<!pull)quote|onebox|unfurl|twitter-tweet|moz-cite"
    r"|(?<!\S)(?:citation|meta|poll-info)(?!\S)",
    re.IGNORECASE,
)
_WHOLE_POST_CLASS = re.compile("postcontent|messageText")  # vBulletin's and XenForo's blockquote
_VBULLETIN_3_QUOTE = re.compile(r'<div class="smallfont"[^<>]*+>Quote:</div>\s*+<table')
_NAMES_SOURCE = re.compile(r"""\s(?:cite=|type=["']?cite|data-)""")
_EMOJI = re.compile("emoji|emoticon|smilie|smiley", re.IGNORECASE)
_EXPONENT = re.compile(r"\d<sup>[-−]?\d")
_SPACES = re.compile(r"[^\S\n]+")
_BREAKS = re.compile(r" ?\n\s*")


class _Open(NamedTuple):
    start: int  # among the pieces of text
    is_others: bool
    is_quotation: bool


def looks_like_html(text: str) -> bool:
    return bool(_SIGN_OF_HTML.search(text))


def from_typed_html(text: str) -> str:
    """HTML in which a "<" that starts no known tag is the member's own."""
    return from_html(_TYPED_BRACKET.sub("&lt;", text))


def from_html(markup: str) -> str:
    """A line for each paragraph. An element is left out only if it is closed."""
    commented, end, rest = markup.rpartition("-->")
    markup = commented + end + rest.replace("<!--", "&lt;!--")
    markup = _VBULLETIN_3_QUOTE.sub('<table class="quote"', markup)
    reader, position = _Reader(), 0
    for tag in _TAG_OR_COMMENT.finditer(markup):
        reader.pieces.append(markup[position : tag.start()])
        position = tag.end()
        closes, name, attributes = tag.groups("")
        if closes:
            reader.close(name.lower())
        elif name == "sup" and _EXPONENT.match(markup, max(0, tag.start() - 1)):
            reader.pieces.append("^")  # or ten to the ninth would read as 109
        else:
            reader.open(name.lower(), attributes)
    reader.pieces.append(markup[position:])
    return _BREAKS.sub("\n", _SPACES.sub(" ", html.unescape(reader.text()))).strip()


class _Reader:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._open: defaultdict[str, list[_Open]] = defaultdict(list)
        self._nameless: list[tuple[int, int]] = []  # the outermost quotations that name nobody
        self._heading_end: int | None = None

    def open(self, name: str, attributes: str) -> None:
        if name == "img":
            self.pieces.append(_emoji(attributes))
        elif name == "cite" and (quotations := self._open["blockquote"]):
            quotations[-1] = quotations[-1]._replace(is_others=quotations[-1].is_quotation)
        if name in _BOXES or (name in _NO_WORDS and not attributes.endswith("/")):
            classes = _values(attributes).get("class", "") if attributes else ""
            is_quotation = name == "blockquote" and not _WHOLE_POST_CLASS.search(classes)
            is_others = name in _NO_WORDS or bool(classes and _OTHERS_CLASS.search(classes))
            if is_quotation and (_NAMES_SOURCE.search(attributes) or self._follows_heading()):
                is_others = True
            self._open[name].append(_Open(len(self.pieces), is_others, is_quotation))
        if _BLOCK.fullmatch(name):
            self.pieces.append("\n")

    def close(self, name: str) -> None:
        if elements := self._open.get(name):
            start, is_others, is_quotation = elements.pop()
            if is_others or is_quotation:
                del self._nameless[bisect_left(self._nameless, (start, 0)) :]
                for inner in self._open.values():
                    del inner[bisect_left(inner, (start,)) :]
            if is_others:
                del self.pieces[start:]
                self._heading_end = start if name in ("div", "p") else None
            elif is_quotation:
                self._nameless.append((start, len(self.pieces)))
        if _BLOCK.fullmatch(name):
            self.pieces.append("\n")

    def text(self) -> str:
        """A bare blockquote is what Markdown makes of a line that starts with ">"."""
        parts, end, answered = [], len(self.pieces), False
        for first, last in reversed(self._nameless):
            after = "".join(self.pieces[last:end])
            answered = answered or has_words(html.unescape(after))
            parts += [after, "" if answered else as_quoted_lines("".join(self.pieces[first:last]))]
            end = first
        return "".join([*self.pieces[:end], *reversed(parts)])

    def _follows_heading(self) -> bool:
        """Whether nothing but a line break lies after a box such as "Quote from Ann"."""
        is_next = self._heading_end == len(self.pieces) - 2
        return is_next and not self.pieces[-1].strip()


def _values(attributes: str) -> dict[str, str]:
    return {name.lower(): "".join(value) for name, *value in _VALUES.findall(attributes)}


def _emoji(attributes: str) -> str:
    """What was typed for a picture that is an emoji, such as ":sob:"."""
    if not _EMOJI.search(attributes):
        return ""
    values = _values(attributes)
    typed = values.get("alt") or values.get("title", "")
    return f" {typed} " if typed[:1].isalnum() or typed[-1:].isalnum() else typed
