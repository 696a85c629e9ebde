"""The report's figures: what each means, its value in two periods, and whether it changed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from peerwell.reporting import chance
from peerwell.reporting.queries import Happenings
from peerwell.reporting.values import (
    FEWEST_TO_SPLIT,
    NOT_KNOWN,
    NOT_TIMED,
    Value,
    count_value,
    share_value,
    wait_value,
)
from peerwell.store.database import DAY
from peerwell.vitality.overview import Waits
from peerwell.vitality.shares import Share

Change = Literal["higher", "lower", "no clear change", "not compared"]

DEFINITIONS = {
    "helped": (
        "People helped",
        "Members whose thread got its first reply from someone else in these dates.",
    ),
    "wait": (
        "Time to first reply",
        "The time by which half of the new threads had a reply, allowing for those still waiting.",
    ),
    "answered": ("Answered within a day", "New threads that had a reply within 24 hours."),
    "returned": (
        "Newcomers who came back",
        "Members who first posted in these dates, and again in the {days} after their first day.",
    ),
    "urgent": (
        "Urgent flags",
        "Posts flagged as a possible crisis or medical emergency, false alarms included.",
    ),
    "handled": ("Urgent flags handled", "Those on which a moderator has decided by now."),
    "handling": (
        "Time to handle them",
        "The time after the post by which half were decided, since Peerwell came into use.",
    ),
    "requests": (
        "Requests that led to a reply",
        "Requests to answer a thread, where the member asked replied within three days.",
    ),
    "members": ("Members who posted", "Each member with a public post, counted once."),
    "posts": ("Posts", "Public posts, replies included."),
}
_TIME_TO_TAKE_UP = 3 * DAY
_LEVEL = chance.FALSE_CLAIMS / len(DEFINITIONS)  # ten figures are ten chances to be fooled


@dataclass(frozen=True)
class Figure:
    label: str
    definition: str
    now: Value
    before: Value | None  # None: the posts do not cover the period before
    change: Change


@dataclass(frozen=True)
class Span:
    """A period in seconds. What followed it is known up to `present`, and decisions to `clock`."""

    start: float
    end: float
    present: float
    clock: float

    @property
    def covered(self) -> float:
        return max(1.0, min(self.end, self.present) - self.start)


@dataclass(frozen=True)
class Measure:
    """A value, with the rows that it was made from."""

    kind: Literal["count", "share", "wait", "unknown"]
    value: Value
    rows: pl.DataFrame
    exact: float | None = None


def measure(happened: Happenings, span: Span, newcomer_days: int) -> dict[str, Measure]:
    posts, threads, urgent = happened.posts(), happened.threads(), happened.urgent_posts()
    opened = threads.filter(pl.col("at") >= span.start)
    helped = threads.filter(pl.col("ended").is_between(span.start, span.end, closed="left"))
    seen_first = happened.newcomers()
    newcomers = seen_first.filter(known=1)
    none_new = NOT_KNOWN if seen_first.height else "no newcomers"
    answered = _share(opened, DAY, span.present, "no threads")
    returned = _share(newcomers, (1 + newcomer_days) * DAY, span.present, none_new)
    decided = urgent.with_columns(met=pl.col("ended").is_not_null())
    untimed = NOT_TIMED if urgent.height else "no flags"
    return {
        "helped": _count(_people(helped)),
        "wait": _wait(opened, span.present, "no threads", "over half have had no reply"),
        "answered": answered,
        "returned": returned,
        "urgent": _count(urgent),
        "handled": _share_met(decided, 0, "no flags"),
        "handling": _wait(urgent.filter(watched=1), span.clock, untimed, "over half are open"),
        "requests": _share(happened.requests(), _TIME_TO_TAKE_UP, span.present, "no requests"),
        "members": _count(_people(posts), returned.value),
        "posts": _count(posts, answered.value),
    }


def unknown(why: str) -> Measure:
    return Measure("unknown", Value(NOT_KNOWN, detail=why), pl.DataFrame())


def change(now: Measure, before: Measure, ratio: float) -> Change:
    """`ratio` is the length of the later period over that of the earlier."""
    if now.exact is None or before.exact is None:
        return "not compared"
    gap = now.exact - before.exact
    if now.kind == "count":
        luck = chance.of_counts(now.rows, before.rows, ratio)
        agrees = gap * (now.exact - ratio * before.exact) > 0
    elif now.kind == "share":
        luck, agrees = chance.of_shares(now.rows, before.rows), True
    else:  # a median test: how many waits had ended by a time between the two medians
        limit = (now.exact + before.exact) / 2
        judged = [_judged(it.rows, limit, pl.col("seen_to")) for it in (now, before)]
        luck, agrees = chance.of_shares(*judged), True
    if luck >= _LEVEL or not agrees or now.value == before.value:
        return "no clear change"
    return "higher" if gap > 0 else "lower"


def _people(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select("member").drop_nulls().unique()


def _count(rows: pl.DataFrame, *parts: Value) -> Measure:
    return Measure("count", count_value(rows.height, *parts), rows, rows.height)


def _judged(waits: pl.DataFrame, limit: float, present: float | pl.Expr) -> pl.DataFrame:
    """Only those that have had the whole time: quick successes alone would flatter the share."""
    met = (pl.col("ended") - pl.col("at") <= limit).fill_null(False)
    return waits.filter(pl.col("at") + limit <= present).with_columns(met=met)


def _share(waits: pl.DataFrame, limit: float, present: float, nothing: str) -> Measure:
    judged = _judged(waits, limit, present)
    return _share_met(judged, waits.height - judged.height, nothing)


def _share_met(rows: pl.DataFrame, too_recent: int, nothing: str) -> Measure:
    share = Share(int(rows["met"].sum()), rows.height, too_recent)
    value = share_value(share, nothing)
    return Measure("share", value, rows, share.value if share.of >= FEWEST_TO_SPLIT else None)


def _wait(waits: pl.DataFrame, present: float, nothing: str, unended: str) -> Measure:
    began, ended = waits["at"].to_numpy(), waits["ended"].to_numpy()
    median = Waits(began, np.maximum(ended - began, 0), present).median()
    value = wait_value(median, waits.height, nothing, unended)
    return Measure("wait", value, waits.with_columns(seen_to=present), value.number)
