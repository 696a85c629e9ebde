"""Each group's status, and what a manager could do about it this week."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.settings import Settings
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings
from peerwell.vitality.events import Events, load_events
from peerwell.vitality.forecast import HORIZON, forecast

# Those that most need a manager's attention come first.
Status = Literal["fading", "near critical mass", "new", "steady", "thriving", "quiet", "dormant"]
Trend = Literal["rising", "level", "falling", "no trend yet"]

SHOWN_WEEKS = 26
_EARLIER_WEEKS = 12  # what the last four weeks are compared with
_DORMANT_WEEKS = 8
_CHANGE = 1.5  # the least ratio of two rates that is worth telling
_RECOVERED = 0.9  # of the earlier rate: a forecast above this says that a fall will not last
_BURSTINESS = 2.0  # posts come in conversations, so they vary more than Poisson counts


@dataclass(frozen=True)
class GroupAssessment:
    group: str
    status: Status
    posts_per_week: float  # over the last four weeks, or the group's life if that is shorter
    trend: Trend
    weekly: tuple[int, ...]  # up to SHOWN_WEEKS, oldest first
    mean: float  # posts expected in the next four weeks
    low: int  # the 80% interval
    high: int
    advice: str
    note: str  # why the forecast is far from the present rate, if it is


def assess_groups(events: Events, settings: Settings) -> list[GroupAssessment]:
    """One for each of `events.groups`, in that order."""
    posts, line = events.counts("posts"), settings.living_posts_per_week
    ahead = forecast(*forecast_inputs(events))
    outlooks = []
    for row, group in enumerate(events.groups):
        pace = _Pace.of(posts[row, events.first_week[row] :])
        mean = float(ahead.mean[row])
        status = _status(pace, mean / HORIZON, line)
        weekly = tuple(round(count) for count in posts[row, -SHOWN_WEEKS:].tolist())
        interval = int(ahead.low[row]), int(ahead.high[row])
        note = _note(status, pace, mean / HORIZON)
        words = f"{_advice(status, pace, line)} {note}".strip(), note
        outlooks.append(
            GroupAssessment(group, status, pace.recent, pace.trend, weekly, mean, *interval, *words)
        )
    return outlooks


def forecast_inputs(events: Events) -> tuple[Floats, Ints, Floats, Floats]:
    """The arguments of `forecast` and `backtest`. No week's counts draw on a later week."""
    joins = events.counts("joins", known=True)
    return events.counts("posts"), events.first_week, joins, events.counts("discussions")


def save_statuses(database: Database) -> None:
    """Leave the statuses in the store, where suggestions find them."""
    events = load_events(database)
    outlooks = assess_groups(events, load_settings(database))
    with database.writing():
        database.execute("DELETE FROM group_status")
        database.execute_many(  # a group that has been removed meanwhile is passed over
            "INSERT INTO group_status SELECT id, ?, ? FROM groups WHERE id = ?",
            ((outlook.status, events.end, outlook.group) for outlook in outlooks),
        )


@dataclass(frozen=True)
class _Pace:
    recent: float  # posts a week
    earlier: float
    trend: Trend
    silent_weeks: int
    weeks: int  # since it began

    @classmethod
    def of(cls, weekly: Floats) -> "_Pace":
        """From a group's weekly posts since it began."""
        recent, earlier = weekly[-HORIZON:], weekly[-HORIZON - _EARLIER_WEEKS : -HORIZON]
        now, before = (float(part.sum()) / max(len(part), 1) for part in (recent, earlier))
        silent = len(weekly) - 1 - int(np.flatnonzero(weekly).max(initial=-1))
        return cls(now, before, _trend(recent, earlier), silent, len(weekly))


def _trend(recent: Floats, earlier: Floats) -> Trend:
    """A change counts if it is by half again or more, and too large to be put down to chance."""
    if not len(earlier):
        return "no trend yet"
    now, before = recent.mean(), earlier.mean()
    pooled = (recent.sum() + earlier.sum()) / (len(recent) + len(earlier))
    noise = np.sqrt(_BURSTINESS * pooled * (1 / len(recent) + 1 / len(earlier)))
    if abs(now - before) <= 1.64 * noise or max(now, before) < _CHANGE * min(now, before):
        return "level"
    return "rising" if now > before else "falling"


def _status(pace: _Pace, expected: float, line: float) -> Status:
    """`expected` and `line` are in posts a week."""
    least, most = sorted((pace.recent, expected))
    if pace.weeks <= HORIZON:
        return "new"
    if pace.silent_weeks >= _DORMANT_WEEKS:
        return "dormant"
    if _is_fading(pace, expected, line):
        return "fading"
    if least >= 2 * line:
        return "thriving"
    if least >= line:
        return "steady"
    return "near critical mass" if most >= line / 2 else "quiet"


def _is_fading(pace: _Pace, expected: float, line: float) -> bool:
    """It had a conversation to lose, and has fallen silent or is not forecast to recover."""
    if pace.earlier < line / 2:
        return False
    if pace.silent_weeks >= HORIZON:
        return True
    if min(pace.recent, expected) >= 2 * line and pace.recent > pace.earlier / 2:
        return False  # a large group is in no danger from a dip
    return pace.trend == "falling" and expected <= _RECOVERED * pace.earlier


def _advice(status: Status, pace: _Pace, line: float) -> str:
    rate, living = _posts(pace.recent), f"the {line:g} that keep a conversation alive"
    silence = f"Nobody has posted for {pace.silent_weeks} weeks"
    if status == "new":
        return "It is too new to judge well, so welcome its first members and answer every post."
    if status == "dormant":
        return f"{silence}, so point its members to a livelier group or find someone to restart it."
    if not pace.recent:
        return f"{silence}, so start a discussion and invite its past members back."
    if status == "fading":
        return (
            f"It has fallen from {_posts(pace.earlier)} a week to {round(pace.recent, 1):g}, "
            "so answer any waiting threads and ask a regular to start a new one."
        )
    if status == "near critical mass":
        standing = "is within reach of" if pace.recent < line else "may slip below"
        return (
            f"At {rate} a week it {standing} {living}, "
            "so start a discussion and invite a few members who fit."
        )
    if status == "thriving" and pace.trend == "falling":
        return (
            f"It has slowed from {_posts(pace.earlier)} a week to {round(pace.recent, 1):g}, "
            f"which is still well above {living}, so see that every new thread gets a reply."
        )
    if status == "thriving":
        return (
            f"At {rate} a week it is well above {living}, so just see that newcomers get replies."
        )
    if status == "steady":
        return f"At {rate} a week it has {living}, so see that every new thread gets a reply."
    return f"At {rate} a week it is well short of {living}, so answer each post that comes."


def _note(status: Status, pace: _Pace, expected: float) -> str:
    least, most = sorted((pace.recent, expected))
    ahead = f"The forecast, {_posts(expected)} a week,"
    if status == "fading" and pace.recent + 0.5 <= expected < pace.earlier:
        return f"{ahead} is only part of the way back to its earlier {round(pace.earlier, 1):g}."
    if most < max(_CHANGE * least, least + 1):
        return ""
    return (
        f"{ahead} is {'higher' if expected > pace.recent else 'lower'} because it also follows "
        "the latest days, earlier weeks and the whole community's pace."
    )


def _posts(rate: float) -> str:
    written = f"{round(rate, 1):g}"
    return f"{written} post" if written == "1" else f"{written} posts"
