"""Puts a report together. It holds only what may be passed on: no member, post or small count."""

import time
from dataclasses import dataclass, field
from datetime import date, datetime
from zoneinfo import ZoneInfo

from peerwell.reporting import queries
from peerwell.reporting.figures import DEFINITIONS, Change, Figure, Measure, Span, change, measure, unknown
from peerwell.reporting.groups import GroupPosts, GroupRow, group_rows
from peerwell.reporting.periods import Period, chosen_period
from peerwell.reporting.summary import summarise
from peerwell.settings import Settings
from peerwell.store.activity import newest_post_time
from peerwell.store.database import Database
from peerwell.store.gate import Gate
from peerwell.store.preferences import load_settings
from peerwell.store.sensitive import sensitive_ids
from peerwell.text.plurals import counted
from peerwell.text.times import day
from peerwell.vitality import counts

_NEED_REPLIES = ("helped", "wait", "answered")


@dataclass(frozen=True)
class Report:
    period: Period
    before: Period
    timezone: str
    summary: list[str]  # paragraphs
    notes: list[str] = field(default_factory=list)  # what limits these figures
    figures: dict[str, Figure] = field(default_factory=dict)
    compared: bool = False  # the posts cover the whole of the period before
    groups: list[GroupRow] = field(default_factory=list)

    @property
    def fading(self) -> list[str]:
        return [group.name for group in self.groups if group.fading]


def make_report(
    database: Database, since: date | str | None, until: date | str | None, last: str | None
) -> Report:
    with database.reading():
        settings = load_settings(database)
        zone, newest = ZoneInfo(settings.digest_timezone), newest_post_time(database)
        present = max(newest, counts.last_sync(database) or newest).astimezone(zone)
        asked = chosen_period(since, until, last, present.date())
        began = counts.first_post_time(database)
        first_day = None if began is None else datetime.fromtimestamp(began, zone).date()
        if not first_day or asked.until < first_day or asked.since > present.date():
            held = f"run from {Period(first_day, present.date())}" if first_day else "are yet to come"
            nothing = f"Peerwell holds no posts for these dates. Its posts {held}."
            return Report(asked, asked.preceding(), zone.key, [nothing])
        period = Period(max(asked.since, first_day), min(asked.until, present.date()))
        notes = _cuts(asked, period, first_day)
        return _report(database, settings, period, first_day, present, notes)


def _cuts(asked: Period, period: Period, first_day: date) -> list[str]:
    notes = []
    if period.until < asked.until:
        notes.append(f"The posts end on {day(period.until)}, so the report stops there.")
    if period.since > asked.since:
        notes.append(f"The posts begin on {day(first_day)}, so the report starts there.")
    elif period.preceding().since < first_day:
        notes.append(f"The posts begin on {day(first_day)}, too late to cover the period before.")
    return notes


def _report(
    database: Database,
    settings: Settings,
    period: Period,
    first_day: date,
    present: datetime,
    notes: list[str],
) -> Report:
    zone, before = ZoneInfo(settings.digest_timezone), period.preceding()
    compared, bots = before.since >= first_day, queries.unmarked_bots(database)
    spans = [
        Span(*it.seconds(zone), present.timestamp(), time.time())
        for it in (period, before)[: 1 + compared]
    ]
    happened = [queries.Happenings(database, span.start, span.end, bots) for span in spans]
    unknowns = _unknowns(database)
    measures = [
        measure(it, span, settings.newcomer_days) | unknowns
        for it, span in zip(happened, spans, strict=True)
    ]
    ratio = spans[0].covered / spans[-1].covered
    screened = all(it.fully_screened() for it in happened)
    # Earlier flags have had longer to be handled, and the screens read the newest posts first.
    unfair = {"handled"} if screened else {"handled", "urgent"}
    figures = _figures(measures, ratio, unfair, settings)
    by_group = [
        GroupPosts(measured["posts"].rows, it.groups())
        for it, measured in zip(happened, measures, strict=True)
    ]
    names = _nameable_groups(database, settings)
    groups = group_rows(names, by_group[0], by_group[1] if compared else None, ratio)
    notes = [*notes, *_doubts(happened, measures, bool(bots), screened)]
    summary = summarise(figures, [], [group.name for group in groups if group.fading])
    return Report(period, before, zone.key, summary, notes, figures, compared, groups)


def _figures(
    measures: list[dict[str, Measure]], ratio: float, unfair: set[str], settings: Settings
) -> dict[str, Figure]:
    figures, days = {}, counted(settings.newcomer_days, "day")
    for name, (label, definition) in DEFINITIONS.items():
        now, before = measures[0][name], measures[1][name] if measures[1:] else None
        verdict: Change = "not compared"
        if before and name not in unfair:
            verdict = change(now, before, ratio)
        earlier = before.value if before else None
        figures[name] = Figure(label, definition.format(days=days), now.value, earlier, verdict)
    return figures


def _unknowns(database: Database) -> dict[str, Measure]:
    if not queries.holds_replies(database):
        return dict.fromkeys(_NEED_REPLIES, unknown("the export shows no replies"))
    if not queries.holds_times_of_day(database):
        return {"wait": unknown("the export gives no times of day")}
    return {}


def _nameable_groups(database: Database, settings: Settings) -> dict[str, str]:
    ids = set(queries.group_ids(database)) - sensitive_ids(database, settings)
    return {id_: label.name for id_, label in Gate(database).groups(ids).items()}


def _doubts(
    happened: list[queries.Happenings],
    measures: list[dict[str, Measure]],
    bots: bool,
    screened: bool,
) -> list[str]:
    doubts = {
        "An account that nearly always replies within a minute is taken for a bot, and left "
        "out.": bots,
        "Members who may have posted before the export begins are not counted as newcomers.": any(
            not it.newcomers()["known"].cast(bool).all() for it in happened
        ),
        "Some posts have had only a first, quick screening, so the number of urgent flags may "
        "change.": not screened,
        "Some flagged posts were written before Peerwell came in use here. Nobody could have seen "
        "those flags at the time, so they are not timed.": any(
            not it["urgent"].rows["watched"].cast(bool).all() for it in measures
        ),
    }
    return [doubt for doubt, applies in doubts.items() if applies]
