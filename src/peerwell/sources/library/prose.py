"""Plain text and dates from the elements of XML and HTML."""

import re
from collections.abc import Container
from datetime import UTC, datetime
from xml.etree.ElementTree import Element

from peerwell.sources.library.formulas import from_mathml, from_tex, local_name

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\xad\ufeff\ufffe\uffff]")
_SPACE = re.compile(r"\s+")
_EXPONENT = re.compile(r"\s*[-−–]?(?!(?:st|nd|rd|th)$)\w")
_CELLS = ("td", "th", "entry")
_APART = frozenset(
    "alt-text attrib br break button def disp-formula label list-item p term textual-form".split()  # noqa: SIM905
)
_OPEN_BRACKET = re.compile(r"[\[(][\d\s,;–-]*$")
_LOOK_BACK = 60
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def tidy(text: str) -> str:
    """Lines that are not empty, with single spaces and no control characters."""
    lines = (" ".join(line.split()) for line in _CONTROLS.sub("", text).splitlines())
    return "\n".join(filter(None, lines))


def prose(
    element: Element | None, blocks: Container[str] = (), dropped: Container[str] = ()
) -> str:
    """An element's text, with a line for each of the `blocks` and nothing of the `dropped`."""
    if element is None:
        return ""
    writer = _Writer(blocks, dropped)
    writer.contents(element)
    return tidy("".join(writer.pieces))


class _Writer:
    """Keeps apart what only type sets apart: day 5 with a raised 7 is not day 57."""

    def __init__(self, blocks: Container[str], dropped: Container[str]) -> None:
        self.pieces: list[str] = []
        self._blocks, self._dropped = blocks, dropped

    def contents(self, element: Element) -> None:
        self._text(element.text)
        has_mathml = any(local_name(child) == "math" for child in element)
        for number, child in enumerate(element):
            if child.tag not in self._dropped and not (has_mathml and child.tag == "tex-math"):
                self._text(" | " if number and local_name(child) in _CELLS else "")
                self._child(child, element)
            self._text(child.tail)

    def _child(self, child: Element, parent: Element) -> None:
        name = local_name(child)
        if name in ("math", "tex-math"):
            formula = from_mathml(child) if name == "math" else from_tex(child.text or "")
            self._text(" " if self._before()[-1:].isalnum() else "")
            self._text(formula.strip() + (" " if (child.tail or "")[:1].isalnum() else ""))
        elif self._is_note(child, parent):
            note = " ".join(" ".join(child.itertext()).split()).replace(" ,", ",")
            is_bracketed = note[:1] in "[(" or _OPEN_BRACKET.search(self._before())
            self._text(note if is_bracketed else f" [{note}]")
        else:
            edge = "\n" if name in self._blocks else " " if name in _APART else ""
            self.pieces += filter(None, [edge or (_raising(child) if name == "sup" else "")])
            self.contents(child)
            self.pieces += filter(None, [edge])

    def _is_note(self, child: Element, parent: Element) -> bool:
        """A citation's number, a footnote's mark, or a footnote in the midst of its sentence."""
        if child.tag == "sup":
            return any(inner.tag in ("xref", "a") for inner in child)
        if child.tag == "xref" or (child.tag == "a" and child.find("sup") is not None):
            is_number = not any(map(str.isalpha, "".join(child.itertext())))
            is_citation = child.tag == "a" or child.get("ref-type") in ("bibr", "fn", "table-fn")
            return self._before()[-1:].isalnum() or (is_citation and is_number)
        return child.tag == "fn" and parent.tag in ("p", "td", "th")

    def _text(self, text: str | None) -> None:
        if text:
            self.pieces.append(_SPACE.sub(" ", text))

    def _before(self) -> str:
        return "".join(piece[-_LOOK_BACK:] for piece in self.pieces[-12:])[-_LOOK_BACK:]


def _raising(raised: Element) -> str:
    """Ten to the ninth must not read as 109, nor one and a half as 11/2."""
    if (raised.tail or "").strip() in ("/", "⁄"):
        return " "
    return "^" if _EXPONENT.match("".join(raised.itertext())) else ""


def month_number(month: str) -> int:
    """From digits or an English name. Anything else is a ValueError."""
    start = month[:3].lower()
    return _MONTHS.index(start) + 1 if start in _MONTHS else int(month)


def calendar_date(year: str, month: str = "", day: str = "") -> datetime | None:
    """The start of the period that the parts name, or None if they name none."""
    month = month.strip()
    try:
        return datetime(int(year), month_number(month or "1"), int(day or 1), tzinfo=UTC)
    except (ValueError, OverflowError):
        return calendar_date(year) if month or day else None


def written_date(text: str) -> datetime | None:
    """The date in 2024, 2024-03, 2024-03-31T14:05 or "2024 Mar-Apr"."""
    found = re.match(r"(\d{4})(?:[-/ ](\d\d?|[A-Za-z]{3})(?:[-/ ](\d\d?))?)?(?!\d)", text.strip())
    return calendar_date(*found.groups("")) if found else None
