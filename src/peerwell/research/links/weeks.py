"""Calendar weeks, which begin on Monday in UTC, and the ties of each."""

from datetime import date, timedelta

import numpy as np

from peerwell.arrays import Floats, Ints
from peerwell.recommend.history import History
from peerwell.research.links.networks import Ties, ties_among
from peerwell.store.database import DAY

_FIRST_MONDAY = 4  # days from the start of 1970


def week_of(days: Floats) -> Ints:
    return ((days - _FIRST_MONDAY) // 7).astype(int)


def week_start(week: int) -> float:
    """In seconds: Monday, 00:00 UTC."""
    return (_FIRST_MONDAY + 7 * week) * DAY


def monday(week: int) -> date:
    return date(1970, 1, 1) + timedelta(seconds=week_start(week))


def ties_in(history: History, first: int, last: int) -> Ties:
    bounds = [week_start(first) / DAY, week_start(last + 1) / DAY]
    return ties_among(history, np.arange(*np.searchsorted(history.posts.day, bounds)))
