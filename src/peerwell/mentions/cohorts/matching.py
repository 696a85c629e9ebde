"""Gives each member comparison authors who, until the index date, had been much like them.

A member enters by a post in some group. So a match must have posted in that group too, on the
index date or shortly before, and that day is their own entry. Nothing after the index date counts.
Each author is used once: members take turns, in the order of their hashes, at the nearest left.

What they wrote is not matched on: authors picked for it would drift back to their own usual, and
that would pass for a change among the members.
"""

import math

import numpy as np
import polars as pl

from peerwell.arrays import Ints

RECENT, YEAR = 30, 365  # days
COVARIATES = ("posts_year_before", "posts_month_before", "days_since_first_post")

_SCALES = np.array([1, 1, RECENT])  # covariates are compared as log(1 + value / scale)
_CALIPERS = np.log([2, 3, 2]) - 1e-9
_MOST_CANDIDATES = 1000  # entries for one member: the latest
_SHIFT = 1 << 24  # more than the days that a date can hold, so a number and a day make one key
# A post with several groups is placed by its first.
_PLACE = pl.concat_str(
    "source", pl.col("group").fill_null("").str.split("|").list.first(), separator="|"
).alias("place")


class _Histories:
    """When each author posted. Authors are numbers, and dates are days."""

    def __init__(self, authors: Ints, days: Ints) -> None:
        self._keys = np.sort(authors * _SHIFT + days)

    def covariates(self, authors: Ints, entry: Ints, index: Ints | int) -> Ints:
        """A row for each author, from their posts before the index date but not on the entry's."""

        def before(days: Ints | int) -> Ints:
            return np.searchsorted(self._keys, authors * _SHIFT + days)

        end, entered, past_entry = before(index), before(entry), before(entry + 1)
        left_out = np.where(entry < index, past_entry - entered, 0)
        year, month = (end - before(index - days) - left_out for days in (YEAR, RECENT))
        first = before(-_SHIFT // 4)
        first = np.where(first == entered, past_entry, first)
        since = authors * _SHIFT + index - self._keys.take(first, mode="clip")
        return np.column_stack([year, month, np.where(first < end, since, 0)])


def matched(
    members: pl.DataFrame, posts: pl.DataFrame, others: pl.DataFrame, matches: int
) -> pl.DataFrame:
    """A row for each member and each match, with `role`, `member`, the dates and the covariates.

    `members` has author, source, group and index_date. `posts` has author, source, group and date,
    and `others` are those of them whose authors may be matches.
    """
    names = posts.select(pl.col("author").unique().sort()).with_row_index("number")
    places = members.select(_PLACE).unique().sort("place").with_row_index("spot")

    def numbered(frame: pl.DataFrame, date: str) -> pl.DataFrame:
        found = frame.with_columns(_PLACE, day=pl.col(date).cast(pl.Int64))
        return found.join(names, "author").join(places, "place", "left")

    histories = _Histories(*_arrays(numbered(posts, "date"), "number", "day"))
    members = numbered(members, "index_date").sort("author")
    entries = numbered(others, "date").drop_nulls("spot").unique(["spot", "day", "number"])
    entries = entries.sort("spot", "day", "number")
    pairs = np.array(_pairs(histories, members, entries, matches), np.int64).reshape(-1, 2)
    chosen = entries[pairs[:, 1]].select("author", "source", "group", "number", entry_date="date")
    of = members[pairs[:, 0]].select("index_date", member="author")
    own = members.with_columns(entry_date="index_date", member="author", role=pl.lit("member"))
    both = [own, chosen.hstack(of).with_columns(role=pl.lit("comparison"))]
    authors = pl.concat(both, how="diagonal").sort("author")
    values = histories.covariates(*_arrays(authors, "number", "entry_date", "index_date"))
    return authors.hstack(pl.DataFrame(values, list(COVARIATES), orient="row")).with_columns(
        matches=pl.len().over("member").cast(pl.Int64) - 1
    )


def _pairs(
    histories: _Histories, members: pl.DataFrame, entries: pl.DataFrame, matches: int
) -> list[tuple[int, int]]:
    """Rows of `members` and of `entries`."""
    numbers, spots, indexes = _arrays(members, "number", "spot", "day")
    authors, places, days = _arrays(entries, "number", "spot", "day")
    wanted = np.log1p(histories.covariates(numbers, indexes, indexes) / _SCALES)
    keys, at = places * _SHIFT + days, spots * _SHIFT + indexes
    starts, ends = np.searchsorted(keys, at - RECENT), np.searchsorted(keys, at, "right")
    free = np.ones(authors.max(initial=0) + 1, bool)
    pairs: list[tuple[int, int]] = []
    seeking = np.flatnonzero(ends > starts).tolist()
    for _ in range(matches):
        turn = len(pairs)
        for member in seeking:
            start, index = starts[member], indexes[member]
            rows = start + np.flatnonzero(free[authors[start : ends[member]]])[-_MOST_CANDIDATES:]
            found = histories.covariates(authors[rows], days[rows], index)
            gaps = np.abs(np.log1p(found / _SCALES) - wanted[member])
            distances = (gaps**2).sum(axis=1) + ((index - days[rows]) / (4 * RECENT)) ** 2
            distances[(gaps > _CALIPERS).any(axis=1)] = math.inf
            if distances.min(initial=math.inf) < math.inf:
                pairs.append((member, rows[distances.argmin()]))
                free[authors[pairs[-1][1]]] = False
        seeking = [member for member, _ in pairs[turn:]]
    return pairs


def _arrays(frame: pl.DataFrame, *names: str) -> list[Ints]:
    return [frame[name].cast(pl.Int64).to_numpy() for name in names]
