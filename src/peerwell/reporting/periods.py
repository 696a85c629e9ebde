"""The dates of a report: whole days in the site's time zone, as far as the posts reach."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from peerwell.errors import InputError
from peerwell.text.times import day

CHOICES = {
    "30-days": "Last 30 days",
    "month": "Last month",
    "quarter": "Last quarter",
    "year": "Last year",
}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_ONE_DAY = timedelta(days=1)
_YEARS = range(1970, 3000)


@dataclass(frozen=True)
class Period:
    """Both days are included."""

    since: date
    until: date

    def __str__(self) -> str:
        return " to ".join(map(day, sorted({self.since, self.until})))

    @property
    def days(self) -> int:
        return (self.until - self.since).days + 1

    def preceding(self) -> "Period":
        return Period(self.since - self.days * _ONE_DAY, self.since - _ONE_DAY)

    def seconds(self, zone: ZoneInfo) -> tuple[float, float]:
        """Its first moment, and the first after it."""
        start, end = (
            datetime.combine(it, time(), zone) for it in (self.since, self.until + _ONE_DAY)
        )
        return start.timestamp(), end.timestamp()


def chosen_period(
    since: date | str | None, until: date | str | None, last: str | None, today: date
) -> Period:
    """With no `until` it runs to `today`, and with no `since` it is 30 days long."""
    if last and (since or until):
        raise InputError("Give dates or a quick choice, not both.")
    if last and last not in CHOICES:
        raise InputError(f"The quick choices are {', '.join(CHOICES)}, not {last!r}.")
    if months := _MONTHS.get(last or ""):
        begun = date(today.year, today.month - (today.month - 1) % months, 1)
        return Period(begun - relativedelta(months=months), begun - _ONE_DAY)
    end = _date(until) if until else max(today, _date(since or today))
    start = _date(since) if since else end - 29 * _ONE_DAY
    if start > end:
        raise InputError(f"The first day, {day(start)}, is after the last, {day(end)}.")
    return Period(start, end)


def _date(given: date | str) -> date:
    try:
        found = given if isinstance(given, date) else date.fromisoformat(given)
    except (TypeError, ValueError):
        raise InputError(f"{given!r} is no date. Write it as in 2024-03-31.") from None
    if found.year not in _YEARS:
        raise InputError(f"Give a date in the years {_YEARS[0]} to {_YEARS[-1]}.")
    return date(found.year, found.month, found.day)
