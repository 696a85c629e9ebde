"""Plain text and dates from the elements of XML and HTML."""

import re
from collections.abc import Container, Iterator
from datetime import UTC, datetime
from xml.etree.ElementTree import Element

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\xad\ufeff\ufffe\uffff]")
_SPACE = re.compile(r"\s+")
_EXPONENT = re.compile(r"\s*[-−–]?\d")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def tidy(text: str) -> str:
    """Lines that are not empty, with single spaces and no control characters."""
    lines = (" ".join(line.split()) for line in _CONTROLS.sub("", text).splitlines())
    return "\n".join(filter(None, lines))


def prose(
    element: Element | None, blocks: Container[str] = (), dropped: Container[str] = ()
) -> str:
    """An element's text, with a line for each of the `blocks` and nothing of the `dropped`."""
    return "" if element is None else tidy("".join(_pieces(element, blocks, dropped)))


def _pieces(element: Element, blocks: Container[str], dropped: Container[str]) -> Iterator[str]:
    yield _SPACE.sub(" ", element.text or "")
    for child in element:
        if child.tag not in dropped:
            edge = "\n" if child.tag in blocks else ""
            yield " | " if child.tag in ("td", "th") and child is not element[0] else edge
            if child.tag == "sup" and _EXPONENT.match("".join(child.itertext())):
                yield "^"  # or ten to the ninth would read as 109
            yield from _pieces(child, blocks, dropped)
            yield edge
        yield _SPACE.sub(" ", child.tail or "")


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
