"""Puts a report together. It holds only what may be passed on: no member, post or small count."""

import time
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from peerwell.exhibits import Exhibits, Recorded
from peerwell.reporting import queries
from peerwell.reporting.concerns import Concern, rising_concerns
from peerwell.reporting.exhibits import report_exhibits
from peerwell.reporting.figures import (
    DEFINITIONS,
    Change,
    Figure,
    Measure,
    Span,
    change,
    measure,
    unknown,
)
from peerwell.reporting.groups import GroupPosts, GroupRow, group_rows
from peerwell.reporting.periods import Period, chosen_period
from peerwell.reporting.summary import summarise
from peerwell.settings import Settings
from peerwell.store.activity import newest_post_time
from peerwell.store.database import Database, as_time
from peerwell.store.gate import Gate
from peerwell.store.preferences import load_settings
from peerwell.store.provenance import workspace_manifest
from peerwell.store.sensitive import sensitive_ids
from peerwell.text.plurals import counted
from peerwell.text.times import day
from peerwell.vitality import counts

if TYPE_CHECKING:
    from peerwell.themes.facade import Subjects

_UNEVEN = 0.1
_BOTS = "An account that mostly replies within a minute is taken for a bot, and left out."
_OLD_HANDS = "Members who may have posted before the export begins are not counted as newcomers."
_LIGHTLY_SCREENED = "Some posts have had only a quick screening, so the urgent flags may change."
_UNWATCHED = "Flags on posts written before Peerwell came into use here are counted, but not timed."


@dataclass(frozen=True)
class Report(Recorded):
    period: Period
    before: Period
    timezone: str
    summary: list[str]  # paragraphs
    notes: list[str] = field(default_factory=list)  # what limits these figures
    figures: dict[str, Figure] = field(default_factory=dict)
    compared: bool = False  # the posts cover the whole of the period before
    groups: list[GroupRow] = field(default_factory=list)
    rising: list[Concern] = field(default_factory=list)
    rising_unknown: str = ""  # why, if they could not be looked for

    @property
    def fallen(self) -> list[str]:
        return [group.name for group in self.groups if group.fell]

    def exhibits(self) -> Exhibits:
        return report_exhibits(self)


def make_report(
    database: Database,
    subjects: "Subjects",
    since: date | str | None,
    until: date | str | None,
    last: str | None,
) -> Report:
    settings = load_settings(database)
    zone, newest = ZoneInfo(settings.digest_timezone), newest_post_time(database)
    present = max(newest, counts.last_sync(database) or newest).astimezone(zone)
    asked = chosen_period(since, until, last, present.date())
    if (began := counts.first_post_time(database)) is None:
        return Report(asked, asked.preceding(), zone.key, ["Peerwell holds no posts yet."])
    held = Period(as_time(began).astimezone(zone).date(), present.date())
    period = Period(max(asked.since, held.since), min(asked.until, held.until))
    if period.days < 1:
        nothing = f"Peerwell holds no posts for these dates, only for {held}."
        return Report(asked, asked.preceding(), zone.key, [nothing])
    before = period.preceding()
    compared = before.since >= held.since
    spans = [
        Span(max(start, began), end, present.timestamp(), time.time())
        for start, end in (it.seconds(zone) for it in (period, before)[: 1 + compared])
    ]
    with database.reading():
        figures, groups, doubts = _count(database, settings, spans)
    rising, obstacle = rising_concerns(subjects, spans[0], compared)
    fallen = [group.name for group in groups if group.fell]
    summary = summarise(figures, [concern.name for concern in rising], fallen)
    notes = [*_cuts(asked, held), *doubts]
    # The days themselves, since "the last month" would be another one later.
    days, span = {"since": asked.since, "until": asked.until}, (spans[-1].start, spans[0].end)
    used = {"digest_timezone": zone.key, "newcomer_days": settings.newcomer_days}
    return Report(
        period, before, zone.key, summary, notes, figures, compared, groups, rising, obstacle
    ).recorded(workspace_manifest(database, "report", days, fingerprints=used, span=span))


def _cuts(asked: Period, held: Period) -> list[str]:
    notes, days = [], (min(asked.until, held.until) - asked.since).days + 1
    if held.until < asked.until:
        notes.append(f"The posts end on {day(held.until)}, so the report stops there.")
    if held.since > asked.since:
        notes.append(f"The posts begin on {day(held.since)}, so the report starts there.")
    elif (asked.since - held.since).days < days:
        notes.append(f"The posts begin on {day(held.since)}, too late to cover the period before.")
    return notes


def _count(
    database: Database, settings: Settings, spans: list[Span]
) -> tuple[dict[str, Figure], list[GroupRow], list[str]]:
    """`spans` holds the report's period and, if the posts cover it, the one before."""
    bots, unknowns = queries.unmarked_bots(database), _unknowns(database)
    happened = [queries.Happenings(database, span.start, span.end, bots) for span in spans]
    measures, by_group = [], []
    for it, span in zip(happened, spans, strict=True):
        measures.append(measure(it, span, settings.newcomer_days) | unknowns)
        by_group.append(GroupPosts(measures[-1]["posts"].rows, it.groups()))
    ratio = spans[0].covered / spans[-1].covered
    light = [0 if "urgent" in unknowns else it.lightly_screened() for it in happened]
    # Earlier flags have had longer to be handled, and the screens work through posts in turn.
    unfair = {"handled", "urgent"} if max(light) - min(light) > _UNEVEN else {"handled"}
    names = _nameable_groups(database, settings)
    return (
        _figures(measures, ratio, unfair, settings),
        group_rows(names, by_group[0], by_group[1] if spans[1:] else None, ratio),
        _doubts(happened, bool(bots), any(light)),
    )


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
    found = {}
    if not queries.holds_replies(database):
        found = dict.fromkeys(("helped", "wait", "answered"), unknown("the export has no replies"))
    elif not queries.holds_times_of_day(database):
        found = dict.fromkeys(("wait", "answered"), unknown("the export has no times of day"))
    if not queries.holds_words(database):
        found["urgent"] = unknown("the export has no words to screen")
    return found


def _nameable_groups(database: Database, settings: Settings) -> dict[str, str]:
    ids = set(queries.group_ids(database)) - sensitive_ids(database, settings)
    return {id_: label.name for id_, label in Gate(database).groups(ids).items()}


def _doubts(happened: list[queries.Happenings], bots: bool, lightly_screened: bool) -> list[str]:
    applies = {
        _BOTS: bots,
        _OLD_HANDS: any(0 in it.newcomers()["known"] for it in happened),
        _LIGHTLY_SCREENED: lightly_screened,
        _UNWATCHED: any(0 in it.urgent_posts()["watched"] for it in happened),
    }
    return [doubt for doubt in applies if applies[doubt]]
