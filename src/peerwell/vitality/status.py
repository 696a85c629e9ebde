"""Each group's status, and what a manager could do about it this week."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from peerwell.arrays import Floats
from peerwell.settings import Settings
from peerwell.vitality.events import Events
from peerwell.vitality.forecast import HORIZON, forecast

Status = Literal["thriving", "steady", "near critical mass", "fading", "dormant"]
Trend = Literal["rising", "level", "falling"]

SHOWN_WEEKS = 26
_EARLIER_WEEKS = 12  # what the last four weeks are compared with
_DORMANT_WEEKS = 8
_BURSTINESS = 2.0  # posts come in conversations, so they vary more than Poisson counts


@dataclass(frozen=True)
class GroupOutlook:
    group: str
    status: Status
    posts_per_week: float  # over the last four weeks, or the group's life if that is shorter
    trend: Trend
    weekly: tuple[int, ...]  # up to SHOWN_WEEKS, oldest first
    mean: float  # posts expected in the next four weeks
    low: int  # the 80% interval
    high: int
    advice: str


def group_outlooks(events: Events, settings: Settings) -> list[GroupOutlook]:
    """One for each of `events.groups`, in that order."""
    posts, line = events.counts("posts"), settings.living_posts_per_week
    ahead = forecast(posts, events.first_week, *other_counts(events))
    outlooks = []
    for row, group in enumerate(events.groups):
        pace = _Pace.of(posts[row, events.first_week[row] :])
        mean = float(ahead.mean[row])
        status = _status(pace, mean / HORIZON, line)
        weekly = tuple(round(count) for count in posts[row, -SHOWN_WEEKS:].tolist())
        interval = int(ahead.low[row]), int(ahead.high[row])
        advice = _advice(status, pace, line)
        outlooks.append(
            GroupOutlook(group, status, pace.recent, pace.trend, weekly, mean, *interval, advice)
        )
    return outlooks


def other_counts(events: Events) -> tuple[Floats, ...]:
    """What the forecast reads besides posts."""
    return events.counts("joins"), events.counts("discussions")


@dataclass(frozen=True)
class _Pace:
    recent: float  # posts a week
    earlier: float
    trend: Trend
    silent_weeks: int
    weeks: int

    @classmethod
    def of(cls, weekly: Floats) -> "_Pace":
        """From a group's weekly posts since it began."""
        recent, earlier = weekly[-HORIZON:], weekly[-HORIZON - _EARLIER_WEEKS : -HORIZON]
        rates = (float(part.sum()) / max(len(part), 1) for part in (recent, earlier))
        silent = len(weekly) - 1 - int(np.flatnonzero(weekly).max(initial=-1))
        return cls(next(rates), next(rates), _trend(recent, earlier), silent, len(weekly))


def _trend(recent: Floats, earlier: Floats) -> Trend:
    """A change counts if it is by half again or more, and too large to be put down to chance."""
    if not len(earlier):
        return "level"
    now, before = recent.mean(), earlier.mean()
    pooled = (recent.sum() + earlier.sum()) / (len(recent) + len(earlier))
    noise = np.sqrt(_BURSTINESS * pooled * (1 / len(recent) + 1 / len(earlier)))
    if abs(now - before) <= 1.64 * noise or max(now, before) < 1.5 * min(now, before):
        return "level"
    return "rising" if now > before else "falling"


def _status(pace: _Pace, expected: float, line: float) -> Status:
    """`expected` and `line` are in posts a week."""
    if pace.silent_weeks >= _DORMANT_WEEKS:
        return "dormant"
    if pace.trend == "falling" or pace.silent_weeks >= HORIZON:
        return "fading"
    if min(pace.recent, expected) >= 2 * line:
        return "thriving"
    if pace.recent and expected >= line / 2 and min(pace.recent, expected) < line:
        return "near critical mass"
    return "steady"


def _advice(status: Status, pace: _Pace, line: float) -> str:
    rate, living = _posts(pace.recent), f"the {line:g} that keep a conversation alive"
    silence = f"Nobody has posted for {pace.silent_weeks} weeks"
    if not pace.weeks:
        return "It is too new to judge, so welcome its first members and answer every post."
    if status == "dormant":
        return f"{silence}, so point its members to a livelier group or find someone to restart it."
    if status == "fading" and not pace.recent:
        return f"{silence}, so start a discussion and invite its past members back."
    if status == "fading":
        return (
            f"It has fallen from {_posts(pace.earlier)} a week to {round(pace.recent, 1):g}, "
            "so answer any waiting threads and ask a regular to start a new one."
        )
    if status == "near critical mass":
        return (
            f"At {rate} a week it could go either side of {living}, "
            "so start a discussion and invite a few members who fit."
        )
    if status == "thriving":
        return (
            f"At {rate} a week it is well above {living}, so just see that newcomers get replies."
        )
    if pace.recent >= line:
        return f"At {rate} a week it has {living}, so see that every new thread gets a reply."
    return f"At {rate} a week it is quiet and likely to stay so; answer each post that comes."


def _posts(rate: float) -> str:
    written = f"{round(rate, 1):g}"
    return f"{written} post" if written == "1" else f"{written} posts"
