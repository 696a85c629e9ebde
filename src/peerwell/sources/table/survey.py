"""A look at a table before it is read: its headings, what each may hold, and what to ask."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from peerwell.errors import InputError
from peerwell.records import Remembered
from peerwell.sources.files.archives import Export, reading
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.sources.table.columns import UNKNOWN, Columns, Row
from peerwell.sources.table.posts import POSTS, with_time_of_day
from peerwell.sources.table.reader import read_table
from peerwell.sources.table.times import TimeSurvey, survey_times
from peerwell.sources.table.unknown_columns import doubted_columns

SAMPLED_ROWS = 2000
_TIMES = ("created_at", "edited_at")
_MOST = 0.8
# Words in a heading that hint at what it holds. The cells have to agree.
_HINTS = {
    "created_at": r"when|date|time|posted|sent|written",
    "title": r"subject|title|topic|thread|heading|headline|discussion|conversation",
    "group": r"board|forum|categor|section|group|room|area",
    "text": r"wrote|said|text|words|message|post|comment|content|body|reply",
    "author": r"\bby\b|who|name|author|member|user|writer|person|poster|nick|from",
}
_NOT_A_POSTING_TIME = re.compile(r"birth|dob|join|regist|edit|updat|modif|delet|seen", re.I)
_ADDRESS = re.compile(r"\S+@\S+\.\w+|\d+(?:\.\d+){3}|https?://\S+")
_NUMBER = re.compile(r"[\d.,-]+")


@dataclass
class TableSurvey:
    headings: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # the heading of each of ours
    guesses: dict[str, str] = field(default_factory=dict)  # those of them that are guessed
    doubts: list[str] = field(default_factory=list)  # headings that may say what stays out
    sheets: list[str] = field(default_factory=list)
    sheet: str = ""
    times: TimeSurvey = field(default_factory=TimeSurvey)
    problems: list[str] = field(default_factory=list)


class _Look(Columns):
    """Needs no column, and keeps every cell under its own heading."""

    def __init__(self, options: ReadOptions) -> None:
        super().__init__(POSTS, options.columns, options.ignore_columns)
        self.headings: dict[str, None] = {}
        self.found_as: dict[str, str] = {}
        self.free: dict[str, None] = {}
        self._header: list[str] = []

    def fit(self, header: Sequence[object]) -> tuple[bool, int]:
        """Where no heading is known, the header is the first row that is full."""
        suffices, known = super().fit(header)
        return suffices, 1000 * known + sum(cell not in ("", None) for cell in header)

    def _adopt(self, header: Sequence[object]) -> dict[str, int]:
        places = super()._adopt(header)
        self._header = [str(cell).strip()[:200] for cell in header]
        self.headings.update(dict.fromkeys(filter(None, self._header)))
        self.found_as |= {it: self._header[at] for it, at in places.items() if it in POSTS.columns}
        self.free.update(dict.fromkeys(heading for heading, _ in self._unknown))
        return places

    def _require(self, header: Sequence[object], other_advice: str = "") -> None:
        pass


def survey_table(export: Export, options: ReadOptions, whole: bool = False) -> TableSurvey:
    """From its first rows. The `whole` table is read to find every row with a wrong date."""
    look, survey = _Look(options), TableSurvey()
    rows: list[Row] = []
    try:
        with reading(export.path.name):
            rest = read_table(export, look, options)
            rows.extend(islice(rest, SAMPLED_ROWS))
    except InputError as error:
        unnamed = options.sheet is None or isinstance(options.sheet, Remembered)
        if unnamed and look.sheets and not look.sheet:  # several would do
            return survey_table(export, replace(options, sheet=look.sheets[0]), whole)
        survey.problems.append(str(error))
        whole = False
    survey.headings, survey.sheets, survey.sheet = list(look.headings), look.sheets, look.sheet
    survey.doubts = doubted_columns(rows)
    free = {it: _cells(rows, it) for it in look.free if it not in survey.doubts}
    survey.guesses = _guesses({it: cells for it, cells in free.items() if cells}, look.found_as)
    survey.columns = look.found_as | survey.guesses
    dated = survey.guesses.get("created_at")
    try:
        with reading(export.path.name):
            every = _dated(rows, rest if whole else iter(()), dated)
            survey.times = survey_times(every, _TIMES, options)
    except InputError as error:
        survey.problems.append(str(error))
    return survey


def _dated(top: list[Row], rest: Iterator[Row], guessed: str | None) -> Iterator[Row]:
    for rows in top, rest:
        for number, row in rows:
            if guessed:
                row["created_at"] = _unknown(row).get(guessed)
            yield with_time_of_day((number, row))


def _unknown(row: dict[str, Any]) -> dict[str, Any]:
    unknown: dict[str, Any] = row.get(UNKNOWN, {})
    return unknown


def _cells(rows: list[Row], heading: str) -> list[Any]:
    cells = (_unknown(row).get(heading) for _, row in rows[:200])
    return [cell for cell in cells if cell not in ("", None) and not isinstance(cell, list | dict)]


def _guesses(free: dict[str, list[Any]], known: dict[str, str]) -> dict[str, str]:
    """Headings that hint at a column go first. Then the cells alone may speak."""
    guesses: dict[str, str] = {}
    for by_name in True, False:
        for name, hint in _HINTS.items():
            if name in known or name in guesses:
                continue
            scores = {
                heading: _likeness(name, heading, cells, by_name)
                for heading, cells in free.items()
                if heading not in guesses.values()
                and (not by_name or re.search(hint, heading.replace("_", " "), re.I))
            }
            if any(scores.values()):
                guesses[name] = max(scores, key=scores.__getitem__)
    return guesses


def _likeness(name: str, heading: str, cells: list[Any], by_name: bool) -> float:
    """How well cells would do as one of our columns. 0: not at all."""
    texts = [str(cell).strip() for cell in cells]

    def share(test: Callable[[str], object]) -> float:
        return sum(bool(test(text)) for text in texts) / len(texts)

    numbers, dates = share(_NUMBER.fullmatch) >= _MOST, _share_of_dates(cells)
    if name == "created_at":
        possible = dates >= 0.5 and (by_name or share(str.isdigit) < _MOST)
        return dates * (possible and not _NOT_A_POSTING_TIME.search(heading))
    if (dates >= _MOST and not numbers) or share(_ADDRESS.fullmatch) >= 0.5:
        return 0
    words = sum(len(text.split()) for text in texts) / len(texts)
    if name == "author":
        return len(set(texts)) * (words <= 3 and (by_name or not numbers))
    if numbers:
        return 0
    if name == "text":
        return words * (words > (1.5 if by_name else 3))
    if name == "title":
        return words <= 20 and (by_name or share(lambda it: it.casefold().startswith("re:")))
    return by_name and words <= 8


def _share_of_dates(cells: list[Any]) -> float:
    short = [cell for cell in cells[:40] if len(str(cell)) <= 60]
    rows = ((0, {"at": cell}) for cell in short)
    return survey_times(rows, ("at",), DEFAULT_OPTIONS).dates / len(cells[:40])
