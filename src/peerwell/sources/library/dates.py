"""A table's dates of publication: those of posts, and also whole years, months and old dates."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from peerwell.errors import InputError
from peerwell.sources.library.prose import month_number
from peerwell.sources.options import ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Row
from peerwell.sources.table.times import with_times

_COLUMN = "published_at"
_YEAR, _MONTH = r"(?P<year>[12]\d{3})", r"(?P<month>\d\d?|[a-z]{3,9})"
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_YEAR}(?:-\d{{4}}|[- ](?:spring|summer|autumn|fall|winter)\b.*)?",
        rf"{_YEAR}[-/. ]{_MONTH}(?:[-/](?:\d{{4}} )?[a-z]{{3,9}})?",  # 2024 Dec-2025 Jan
        rf"{_MONTH}[-/. ]{_YEAR}",
        rf"{_YEAR}[-/. ]{_MONTH}[-/. ](?P<day>\d\d?)(?!\d).*",
    )
]


def with_dates(rows: Iterable[Row], options: ReadOptions) -> Iterator[Row]:
    """The rows, with `published_at` as the start of its day, month or year in UTC, or None."""
    for number, row in with_times(map(_with_own_form, rows), (_COLUMN,), options):
        if moment := row.get(_COLUMN):
            row[_COLUMN] = datetime(moment.year, moment.month, moment.day, tzinfo=UTC)
        else:
            row[_COLUMN] = row.pop("period", None)
        yield number, row


def _with_own_form(row: Row) -> Row:
    """Moves a date that needs no order to `period`, out of reach of the rules for posts."""
    number, values = row
    written = cells.without_decimal_zero(str(values.get(_COLUMN, "")).strip())
    if found := next(filter(None, (form.fullmatch(written) for form in _FORMS)), None):
        parts = {"month": "1", "day": "1"} | found.groupdict()
        try:
            year, month, day = int(parts["year"]), month_number(parts["month"]), int(parts["day"])
            values["period"] = datetime(year, month, day, tzinfo=UTC)
        except ValueError:
            raise InputError(
                f"row {number}: {_COLUMN} is {written[:40]!r}, which is not a date; "
                "write it like 2024-03-31, 2024-03 or 2024"
            ) from None
        del values[_COLUMN]
    return row
