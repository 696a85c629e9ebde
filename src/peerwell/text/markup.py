"""A member's own words: markup goes, and so does text quoted from somebody else.

Stripping is repeated until nothing changes, so that stored text comes through a second import
as it is.
"""

import html
import re
from bisect import bisect_left
from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser

_PASSES = 5  # exports escape their HTML twice at worst
# Building a tree takes time with the square of the nesting, and of a tag's attributes.
_MOST_PARSED_TAGS, _LONGEST_PARSED = 500, 30_000

_BLOCKS = (
    "address|article|aside|blockquote|br|caption|center|dd|details|div|dl|dt|figcaption|figure"
    "|footer|h[1-6]|header|hr|li|ol|p|pre|section|summary|table|td|th|tr|ul"
)
_INLINE = (
    "a|abbr|audio|b|big|body|cite|code|del|em|font|head|html|i|iframe|img|ins|kbd|mark|s|script"
    "|small|source|span|strike|strong|style|sub|sup|tbody|thead|tt|u|video"
)
_BLOCK_SELECTOR = _BLOCKS.replace("h[1-6]", "h1|h2|h3|h4|h5|h6").replace("|", ",")
# Quotes, with phpBB's own, and what Discourse adds: link previews, picture sizes and poll counts.
_NOT_THEIR_WORDS = (
    "blockquote, aside.quote, aside.onebox, div.onebox, .lightbox-wrapper .meta, .poll-info,"
    "div.quotetitle, div.quotecontent, script, style, iframe, svg"
)
_ATTRIBUTE = (
    r"""\s++(?:[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)|open|controls|allow\w++)"""
)
_TAG = rf"/?(?:{_BLOCKS}|{_INLINE})(?:{_ATTRIBUTE}){{0,50}}+\s*+/?>"
# "<b and >a" or a lone "<s>" is somebody's typing; a closing tag or a line break is not.
_SIGN_OF_HTML = re.compile(
    rf"<(?:/(?:{_BLOCKS}|{_INLINE})>|(?:br|hr|p) ?/?>|(?:img|br|blockquote)\s[^<>]*>|blockquote>)",
    re.IGNORECASE,
)
_TYPED_BRACKET = re.compile(rf"<(?!{_TAG}|!--)", re.IGNORECASE)
_TAG_OR_COMMENT = re.compile(
    r"""<!--.*?(?:-->|\Z)|<(/?)([a-z][^\s/<>]*+)((?:"[^"<]*+"|[^<>])*+)>""",
    re.IGNORECASE | re.DOTALL,
)
_BLOCK = re.compile(_BLOCKS)
# _NOT_THEIR_WORDS as it shows in an opening tag, from the name on.
_OPENS_OTHERS_WORDS = re.compile(
    r"(?:blockquote|script|style|iframe|svg)(?!\S)"
    r"""|(?:aside|div)\s.*?\bclass=["']?(?:[\w-]++ ){0,9}"""
    r"(?:quote|quotetitle|quotecontent|onebox|meta|poll-info)(?![\w-])",
    re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")

# What follows is left out, so the name need not be parsed. "[quote from my nurse]" is typing.
_OPENS_QUOTE = re.compile(r"\[quote(?=[\]=:]| \w{1,30}=)", re.IGNORECASE)
_CLOSES_QUOTE = re.compile(r"\[/quote(?::\w{1,30})?\]", re.IGNORECASE)
_BBCODE = re.compile(
    r"\[(/?)(quote|img|attach|attachment|b|i|u|s|url|email|color|size|font|center|left|right"
    r"|indent|code|list|spoiler|user|\*)(?:[=: ][^\[\]\n]{0,500})?\]|" + _OPENS_QUOTE.pattern,
    re.IGNORECASE,
)
# Since 3.2, phpBB stores what was typed inside XML tags, which repeat a quoted author's name.
_PHPBB_POST = re.compile(r"\s*<([rt])>(.*)</\1>\s*", re.DOTALL)
_PHPBB_QUOTE = re.compile(r"<(/?)QUOTE(?:\s[^<>]*+)?>")
_XML_TAG = re.compile(r"<[^<>]*+>")
_BBCODE_NOT_THEIR_WORDS = {"quote", "img", "attach", "attachment"}
# A line that starts "> 200" or ">.<" is a reading or a face, not a quote.
_QUOTED_LINE = re.compile(r"^ {0,3}>[> ]*+(?:(?:[^\W\d]|[\"'“‘*@\[(]).*)?$\n?", re.MULTILINE)

_LINE_BREAK = re.compile(r"\r\n?|[\v\f]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff]")
_SPACES = re.compile(r"[^\S\n]+")
_BREAKS = re.compile(r" ?\n\s*")


def plain_text(text: str) -> str:
    """Text that may or may not hold HTML, BBCode or quoted lines. "a1c <7 and >5" is unharmed."""
    return _until_stable(_strip_once, text)


def html_text(markup: str) -> str:
    """Text that is known to be HTML, with a line for each paragraph."""
    return plain_text(_from_html(markup))


def plain_title(title: str) -> str:
    """A title on one line, without markup."""
    return _until_stable(lambda text: " ".join(_strip_markup(text).split()), title)


def _until_stable(strip: Callable[[str], str], text: str) -> str:
    for _ in range(_PASSES):
        before, text = text, strip(text)
        if text == before:
            break
    return text


def _strip_once(text: str) -> str:
    text = _strip_markup(text)
    # Nothing shows where an unclosed quote ends. Any other waits for the next pass.
    if "[" in text and not _CLOSES_QUOTE.search(text):
        text = _OPENS_QUOTE.split(text, maxsplit=1)[0]
    return (_QUOTED_LINE.sub("", text) if ">" in text else text).strip()


def _strip_markup(text: str) -> str:
    text = _printable(text)
    if "<" in text:
        text = _from_phpbb(text)
    if "[/" in text:
        text = _from_bbcode(text)
    if "<" in text and _SIGN_OF_HTML.search(text):
        return _from_html(_TYPED_BRACKET.sub("&lt;", text))
    return _unescape(text)


def _printable(text: str) -> str:
    if _UNPRINTABLE.search(text):
        return _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", text))
    return text


def _unescape(text: str) -> str:
    # html.unescape alone would also change the "&copy=1" of a web address.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _from_html(markup: str) -> str:
    small = len(markup) <= _LONGEST_PARSED and markup.count("<") <= _MOST_PARSED_TAGS
    text = _from_tree(markup) if small else _from_tags(markup)
    return _BREAKS.sub("\n", _SPACES.sub(" ", text)).strip()


def _from_tree(markup: str) -> str:
    page = LexborHTMLParser("<body>" + markup)
    for node in page.css(_NOT_THEIR_WORDS):
        node.decompose(recursive=False)
    for node in page.css(_BLOCK_SELECTOR):
        node.insert_before("\n")
        node.insert_after("\n")
    return page.text()


def _from_tags(markup: str) -> str:
    """The same words in one pass, which no nesting can slow, though it mends no broken markup."""
    kept: list[str] = []
    left_out, depth, position = "", 0, 0
    for tag in _TAG_OR_COMMENT.finditer(markup):
        closes, name, attributes = tag.groups("")
        name = name.lower()
        if depth:
            if name == left_out:
                depth += -1 if closes else 1
        else:
            kept.append(markup[position : tag.start()])
            if not closes and _OPENS_OTHERS_WORDS.match(name + attributes):
                left_out, depth = name, int(not attributes.endswith("/"))
            elif _BLOCK.fullmatch(name):
                kept.append("\n")
        position = tag.end()
    return html.unescape("".join(kept) + ("" if depth else markup[position:]))


def _from_phpbb(text: str) -> str:
    text = _PHPBB_QUOTE.sub(r"[\1quote]", text)
    post = _PHPBB_POST.fullmatch(text)
    return _XML_TAG.sub("", post[2]) if post else text


def _from_bbcode(text: str) -> str:
    """The tag of an unclosed quote stays."""
    tags = list(_BBCODE.finditer(text))
    # Only what is closed somewhere is a tag: "dose[i]" is not.
    closed = {tag[2].lower() for tag in tags if tag[1]}
    kept: list[str] = []
    # Where in `kept` each open quote, picture or attachment began.
    began: dict[str, list[int]] = {name: [] for name in _BBCODE_NOT_THEIR_WORDS}
    position = 0
    for tag in tags:
        name = (tag[2] or "quote").lower()
        if name not in closed and not (name == "*" and "list" in closed):
            continue
        kept.append(text[position : tag.start()])
        position = tag.end()
        if name == "*":
            kept.append("\n")
        elif name in began and not tag[1]:
            began[name].append(len(kept))
            kept.append(tag[0] if name == "quote" else "")
        elif began.get(name):
            start = began[name].pop()
            # A picture that ends inside a quote does not end the quote.
            if name == "quote" or not began["quote"] or began["quote"][-1] < start:
                kept[start:] = ["\n"]
                for inner in began.values():
                    del inner[bisect_left(inner, start) :]
    return "".join(kept) + text[position:]
