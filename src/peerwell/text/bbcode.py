"""The words of a post in BBCode, or in the XML that phpBB wraps around it."""

import re
from bisect import bisect_left

from peerwell.text.quotes import has_words

# A quoted name may hold brackets. "[quote from my nurse]" and "[i give up]" are typing.
_QUOTE = (
    r"""\[quote(?:(?:[=:]| \w{1,30}=)"""
    r"""(?:"[^"\n]{0,200}+"|\[[^\[\]\n/]{0,30}+\]|[^\[\]\n]){0,300}+)?\]"""
)
_TAG = re.compile(
    rf"{_QUOTE}|\[(/?)([a-z]\w{{0,19}}|\*)((?:[=:]| [\w-]{{1,30}}=)"
    r"(?:[^\[\]\n]|\[\w{0,30}\]){0,500}+)?\]|\[quote(?==)",
    re.IGNORECASE,
)
_OPEN_QUOTE = re.compile(_QUOTE, re.IGNORECASE)
_NAMELESS_QUOTE = re.compile(r"\[quote(?::\w+)?\]", re.IGNORECASE)
_LEFT_OUT = ("quote", "quotemsg", "img", "attach", "attachment")
_LINES = re.compile(r"\*|li|[ou]l|list|table|t[rdh]|h[1-6r]|heading|p|br|center|indent|code")
_MENTIONS = ("mention", "user", "member")
# Forums add tags of their own, so any pair counts. These count without the other half.
_SURE_ALONE = re.compile(
    r"\[(?:/(?:[biu*]|quote|img|url|email|color|size|font|center|left|right|indent|code|list"
    r"|spoiler|highlight|mention|table|t[rdh])\b|/\*|[hb]r\]"
    r"|(?:color|size|font|highlight|list|img|attach|attachment|member)=)",
    re.IGNORECASE,
)
# Since 3.2, phpBB stores what was typed inside XML tags, which repeat a quoted author's name.
_PHPBB_POST = re.compile(r"\s*<([rt])>(.*)</\1>\s*", re.DOTALL)
_PHPBB_QUOTE = re.compile(r"<(/?)QUOTE(\s[^<>]*+)?>(?:<s>[^<>]*+</s>)?")
_PHPBB_QUOTE_END = re.compile(r"<e>\[/quote\]</e>(?=</QUOTE>)", re.IGNORECASE)
_PHPBB_BREAK = re.compile(r"(?:<br ?/?>|</(?:p|LI|H[1-6]|T[DHR])>)\n?")
_XML_TAG = re.compile(r"<[^<>]*+>")


def from_phpbb(text: str) -> str:
    if "QUOTE" in text:
        text = _PHPBB_QUOTE.sub(_phpbb_quote, _PHPBB_QUOTE_END.sub("", text))
    post = _PHPBB_POST.fullmatch(text)
    return _XML_TAG.sub("", _PHPBB_BREAK.sub("\n", post[2])) if post else text


def _phpbb_quote(tag: re.Match[str]) -> str:
    return "[quote=named]" if tag[2] else f"[{tag[1]}quote]"


def without_open_quotes(text: str) -> str:
    """Nothing shows where an unclosed quote ends, so its tag goes and its words stay."""
    return _joined(_OPEN_QUOTE.sub("\0", text))


def from_bbcode(text: str) -> str:
    """A quote that names nobody stays if it is all that the post says."""
    tags = list(_TAG.finditer(text))
    words = _without_tags(text, tags, keep_nameless=False)
    return words if has_words(words) else _without_tags(text, tags, keep_nameless=True)


def _without_tags(text: str, tags: list[re.Match[str]], keep_nameless: bool) -> str:
    """The tag of an unclosed quote stays."""
    opened, closed = ({_name(t) for t in tags if bool(t[1]) == closes} for closes in (False, True))
    paired = opened & closed | ({"*"} if "list" in opened else set())  # "dose[i]" is no tag
    kept: list[str] = []
    # Where in `kept` each open quote, picture or attachment began.
    began: dict[str, list[int]] = {name: [] for name in _LEFT_OUT}
    position = 0
    for tag in tags:
        name = _name(tag)
        if name not in paired and not _SURE_ALONE.match(tag[0]):
            continue
        kept.append(text[position : tag.start()])
        position = tag.end()
        if name in began and not tag[1]:
            began[name].append(len(kept))
            kept.append(tag[0] if name == "quote" else "")
        elif began.get(name):
            start = began[name].pop()
            if keep_nameless and _NAMELESS_QUOTE.fullmatch(kept[start]):
                kept[start] = "\n"
            # A picture that ends inside a quote does not end the quote.
            elif name == "quote" or not began["quote"] or began["quote"][-1] < start:
                kept[start:] = ["\n"]
                for inner in began.values():
                    del inner[bisect_left(inner, start) :]
        elif name in _MENTIONS and not tag[1]:
            member = "" if name in paired else tag[3].strip("=\"'")
            kept.append("" if text.startswith("@", position) else f"@{member}")
        elif _LINES.fullmatch(name):
            kept.append("\0")
    return _joined("".join(kept) + text[position:])


def _name(tag: re.Match[str]) -> str:
    return (tag[2] or "quote").lower()


def _joined(text: str) -> str:
    """A run of tags that each end a line, marked by a zero, makes one break."""
    lines = text.split("\0")
    return "\n".join(filter(None, map(str.strip, lines))) if len(lines) > 1 else lines[0]
