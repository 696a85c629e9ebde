"""Instants from the many ways in which dates are written."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import cast, get_args
from zoneinfo import ZoneInfo

from dateutil import parser

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.options import DateOrder, ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Row

_YEARS = range(1970, 2200)
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?(?:e\+?[0-9]+)?")
_DAY_AND_MONTH = re.compile(
    r"(?<![\d:./-])(\d\d?)([./ -]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])\.?", re.ASCII
)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?)[日일.]?")
# dateutil reads GMT+1 the POSIX way, as an hour behind; JavaScript adds "(Central European Time)".
_ZONE_CLUTTER = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\([^()]*\)$")
_MIDNIGHT = re.compile(r"[ T](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?AM)$", re.IGNORECASE)
_SHARE_OF_A_DAY = re.compile(r"0[.,](?:[0-9]|[0-9]{3,})")
_CLOCK_WITHOUT_COLONS = re.compile(r"([0-9]{1,2})[.h]?([0-9]{2})(?:\.?([0-9]{2}))?")
_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_WRONG_DATES_LISTED = 10
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 (a spreadsheet's times have no zone)
_EXCEL_DAYS = (25_569, 110_000)
_EARLIEST_UNIX = 10**8  # 1973; a smaller number is more likely a position than a time


class _UnsettledError(Exception):
    """A date could be read in more than one order."""


def with_times(rows: Iterable[Row], names: tuple[str, ...], options: ReadOptions) -> Iterator[Row]:
    """The rows, with each named cell as a datetime or None.

    A time with no zone keeps its digits and gets that of `options`. Any other is in UTC.

    From the first date like 03/04/2024, rows are held back until one like 13/04/2024 settles it.
    """
    clock = _Clock(ZoneInfo(options.timezone), options.date_order)
    held: list[Row] = []
    for row in rows:
        if clock.convert(row, names) and not held:
            yield row
            continue
        held.append(row)
        if clock.order:
            for waiting in held:
                clock.convert(waiting, names)
                yield waiting
            held.clear()
        elif len(held) > limits.UNSETTLED_DATE_ROWS:
            break
    if held:
        raise InputError(_ask_for_order(held[0], names))


@dataclass
class TimeSurvey:
    dates: int = 0  # rows whose times can be read
    zoneless: bool = False  # some have a time of day and no zone
    needs_order: bool = False  # only the user can say whether day or month comes first
    problems: list[str] = field(default_factory=list)


def survey_times(rows: Iterable[Row], names: tuple[str, ...], options: ReadOptions) -> TimeSurvey:
    """Unlike `with_times`, it goes on after a date that cannot be read."""
    zone, survey = ZoneInfo(options.timezone), TimeSurvey()
    clock, question, wrong = _Clock(zone, options.date_order), "", 0
    for row in rows:
        try:
            if not clock.convert(row, names):
                question = question or _ask_for_order(row, names)
                survey.zoneless |= ":" in str(row[1].get(names[0]))
        except InputError as error:
            wrong += 1
            survey.problems += [str(error)] * (wrong <= _WRONG_DATES_LISTED)
            survey.zoneless |= "--timezone" in str(error)
            survey.needs_order |= "--date-order" in str(error)
            continue
        moment = row[1].get(names[0])
        survey.dates += moment is not None
        if isinstance(moment, datetime) and moment.tzinfo is zone and moment.time() != time():
            survey.zoneless = True
    if wrong > _WRONG_DATES_LISTED:
        survey.problems.append(f"dates cannot be read in {wrong:,} rows in all")
    if question and not clock.order:
        survey.problems.append(question)
        survey.needs_order = True
    survey.needs_order |= bool(options.date_order and clock.met_short_date)
    return survey


def _ask_for_order(row: Row, names: tuple[str, ...]) -> str:
    number, values = row
    example = next(values[name] for name in names if isinstance(values.get(name), str))
    return (
        f"row {number}: {example!r} could have its day, month and year in several orders; "
        "say which order it is (--date-order dmy, mdy or ymd)"
    )


def at_time_of_day(day: object, clock: object) -> object:
    """One cell from a date's and a time's. A date that has its own time of day stays as it is."""
    written, hour = _MIDNIGHT.sub("", str(day).strip()), str(clock).strip()
    if clock is None or hour in cells.MISSING or hour == "-" or ":" in written:
        return day
    if _SHARE_OF_A_DAY.fullmatch(hour) or (isinstance(clock, float) and 0 <= clock < 1):
        hour = str(timedelta(seconds=round(86_400 * float(hour.replace(",", "."))) % 86_400))
    elif parts := _CLOCK_WITHOUT_COLONS.fullmatch(hour):
        hour = ":".join(parts.groups("00"))
    elif _NUMBER.fullmatch(hour) and float(hour.replace(",", ".")) >= _EXCEL_DAYS[0]:
        return clock  # a whole instant
    if _NUMBER.fullmatch(written):
        with suppress(ValueError, OverflowError):  # reported with its row when it is parsed
            moment = _from_number(written)
            if moment.time() != time():
                return day
            written = moment.date().isoformat()
    return f"{written} {hour}"


def _readings(found: re.Match[str]) -> dict[DateOrder, date]:
    """The date in each order that makes one."""
    readings = {}
    for order in _ORDERS:
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        year = int(parts["y"])
        if len(parts["y"]) == 2:
            year += 2000 if year < 70 else 1900
        if len(parts["y"]) > 1:
            with suppress(ValueError):
                readings[order] = date(year, int(parts["m"]), int(parts["d"]))
    return readings


def _likely_readings(found: re.Match[str]) -> dict[DateOrder, date]:
    """A year of two digits is not in the future. With hyphens it may well come first."""
    readings = _readings(found)
    if len(found[4]) == 2:
        latest = datetime.now(UTC).date() + timedelta(days=1)  # in any time zone
        readings = {order: day for order, day in readings.items() if day <= latest}
    if found[2] != "-" and len(readings) > 1:
        readings.pop("ymd", None)
    return readings


class _Clock:
    """Reads one file's dates, and learns their order from the first that shows it."""

    def __init__(self, zone: ZoneInfo, order: DateOrder | None) -> None:
        self._zone = zone
        self._told, self.met_short_date = order is not None, False
        self._orders = {order} if order else set(_ORDERS)

    @property
    def order(self) -> DateOrder | None:
        return next(iter(self._orders)) if len(self._orders) == 1 else None

    def convert(self, row: Row, names: tuple[str, ...]) -> bool:
        """Change a row's times in place. False if any has to wait."""
        number, values = row
        settled = True
        for name in names:
            if name not in values:
                continue
            try:
                values[name] = self._instant(values[name])
            except _UnsettledError:
                settled = False
            except InputError as error:
                raise InputError(f"row {number}: {error}") from None
            except (ValueError, OverflowError, OSError):
                order = f" in {self.order} order" if self.order else ""
                advice = ", or say which order it is (--date-order)" if self.order else ""
                raise InputError(
                    f"row {number}: {name} is {str(values[name])[:40]!r}, which is not a date"
                    f"{order} from 1970 on; write it like 2024-03-31 14:05{advice}"
                ) from None
        return settled

    def _instant(self, cell: object) -> datetime | None:
        if isinstance(cell, datetime):
            moment = cell
        elif isinstance(cell, date):
            moment = datetime.combine(cell, time())
        else:
            written = cells.name(cell)
            if written in ("", "0", "-") or written.startswith("0000-00-00"):
                return None
            moment = self._parse(written)
        if moment.year not in _YEARS:
            raise ValueError(moment)
        if moment.tzinfo is None:
            return moment.replace(tzinfo=self._zone)
        return moment.astimezone(UTC)

    def _parse(self, written: str) -> datetime:
        if "-" not in written and _NUMBER.fullmatch(written):
            return _from_number(written)
        try:
            return datetime.fromisoformat(written)
        except ValueError:
            written = _YEAR_FIRST.sub(r"\1-\2-\3 ", written)
        if not written[:4].isdigit():
            written = _DAY_AND_MONTH.sub(self._in_iso_order, written, count=1)
        try:
            return datetime.fromisoformat(written)
        except ValueError:
            return self._from_words(_ZONE_CLUTTER.sub("", written))

    def _in_iso_order(self, found: re.Match[str]) -> str:
        self.met_short_date = True
        readings = _readings(found) if self._told else _likely_readings(found)
        orders = self._orders & readings.keys()
        if not orders:
            raise ValueError(found[0])
        self._orders = orders
        if len(days := {readings[order] for order in orders}) > 1:
            raise _UnsettledError
        return days.pop().isoformat()

    def _from_words(self, written: str) -> datetime:
        # dateutil fills gaps from a default, so "March 2024" differs under two defaults.
        one, other = (
            parser.parse(written, default=datetime.combine(day, time()), tzinfos=self._named_zone)
            for day in (date(2000, 1, 1), date(2004, 3, 3))
        )
        if one != other:
            raise ValueError(written)
        return cast(datetime, one)

    def _named_zone(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name is None:
            return None
        for month in 1, 7:
            season = datetime(2024, month, 1, tzinfo=self._zone)
            if season.tzname() == name:
                return timezone(season.utcoffset() or timedelta())
        raise InputError(
            f"{name} could be one of several time zones; name the zone, like America/Chicago "
            "(--timezone)"
        )


def _from_number(written: str) -> datetime:
    """20240331, a spreadsheet's count of days, or Unix time in seconds or finer."""
    if written.isdigit() and len(written) in (8, 14) and written[:2] in ("19", "20"):
        return datetime.fromisoformat(f"{written[:8]}T{written[8:] or '00'}")
    value = float(written.replace(",", "."))
    if _EXCEL_DAYS[0] <= value < _EXCEL_DAYS[1]:
        return _EXCEL_EPOCH + timedelta(seconds=round(value * 86_400))
    for per_second in 1, 10**3, 10**6, 10**9:
        if _EARLIEST_UNIX <= value / per_second < 100 * _EARLIEST_UNIX:
            return datetime.fromtimestamp(value / per_second, UTC)
    raise ValueError(written)
