"""The 98 features of a group in a week (Crain 2012, section 5.4), from earlier weeks only."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints
from peerwell.store.database import WEEK
from peerwell.vitality.events import TENURE_WEEKS, TENURES, Events, Kind, Tenure
from peerwell.vitality.forecast import decayed_sums

MOST_GROUPS = 1000  # likeness costs the square of this in every week
MOST_GROUP_WEEKS = 160_000
ACTIVE_HALF_LIFE = 26  # weeks
_JOINS_AT_ONCE = 5000

WHO: dict[Tenure, str] = {
    "young": "newcomers",
    "middle": "settled members",
    "old": "veterans",
    "unknown": "members of unknown tenure",
}
_SERIES: tuple[tuple[Kind, Tenure | None], ...] = (
    *(("joins", tenure) for tenure in TENURES),
    *(("posts", tenure) for tenure in TENURES),
    ("discussions", None),
)
_SHARES: tuple[Tenure, ...] = ("unknown", "young", "old")
# Half-lives in weeks, each with its name and its words.
_SPANS = {
    np.inf: ("total", "in all"),
    1: ("week", "in the past week or so"),
    4: ("month", "in the past month or so"),
    16: ("quarter", "in the past few months"),
    64: ("year", "in the past year or so"),
}


@dataclass(frozen=True)
class Feature:
    name: str
    measure: str  # what is counted, whatever the half-life
    words: str  # a noun phrase
    share: bool = False
    borrowed: bool = False  # from groups with similar members

    @property
    def label(self) -> str:
        where = ", in groups with similar members" if self.borrowed else ""
        return f"{self.words[0].upper()}{self.words[1:]}{where}"


def event_words(kind: Kind, tenure: Tenure | None) -> str:
    noun = "new discussions" if kind == "discussions" else kind
    return f"{noun} by {WHO[tenure]}" if tenure else noun


def _own_features() -> Iterator[Feature]:
    for kind, tenure in _SERIES:
        measure = f"{kind}_{tenure}" if tenure else kind
        for span, words in _SPANS.values():
            yield Feature(f"{measure}_{span}", measure, f"{event_words(kind, tenure)} {words}")
    yield Feature("active", "active", "active members")
    for among in _SHARES:
        name = f"active_{among}"
        yield Feature(name, name, f"share of {WHO[among]} among its active members", share=True)


_OWN = tuple(_own_features())
FEATURES = (
    *_OWN,
    *(Feature(f"similar_{f.name}", f.measure, f.words, f.share, borrowed=True) for f in _OWN),
)


@dataclass(frozen=True, eq=False)
class GroupFeatures:
    """`values` is weeks x rows x FEATURES. The last week is the one after the newest post."""

    values: Floats
    rows: Ints  # of `Events.groups`
    weeks: Ints  # of `Events.weeks`, and one more


def group_features(events: Events) -> GroupFeatures:
    """Counts are ln(1 + count). Past the limits, the quietest groups and oldest weeks go.

    Events in the weeks that go still count towards the features of later ones.
    """
    totals = np.bincount(events.post_cells[0], minlength=len(events.groups))
    rows = np.sort(np.argsort(-totals, kind="stable")[:MOST_GROUPS])
    now = len(events.weeks)
    weeks = np.arange(max(1, now - MOST_GROUP_WEEKS // max(len(rows), 1)), now + 1)
    values = np.zeros((len(weeks), len(rows), len(FEATURES)))
    if len(rows):
        own, borrowed = values[..., : len(_OWN)], values[..., len(_OWN) :]
        for column, counts in enumerate(_weighted_counts(events, rows)):
            own[..., column] = np.log1p(counts[:, weeks - 1].T)
        for step, activeness in enumerate(_activeness(events, rows, weeks)):
            own[step, :, -4:] = activeness
        for step, weights in enumerate(_likeness(events, rows, weeks)):
            borrowed[step] = _ratio(weights @ own[step], np.abs(weights).sum(axis=1)[:, None])
    return GroupFeatures(values, rows, weeks)


def _weighted_counts(events: Events, rows: Ints) -> Iterator[Floats]:
    """For each series and half-life, rows x weeks: the count at the end of the week."""
    for kind, tenure in _SERIES:
        counts = events.counts(kind, tenure, known=True)[rows]
        if kind == "discussions" and not events.has_threads:
            counts[:] = 0  # they would only repeat the posts
        if kind == "joins":
            counts[:, 0] += events.earlier_joins(tenure)[rows]
        for half_life in _SPANS:
            yield decayed_sums(counts, half_life)


def _located(frame: pl.DataFrame, cells: tuple[Ints, Ints], rows: Ints) -> pl.DataFrame:
    """The events of the chosen groups, with `row` as a place in `rows`."""
    located = frame.with_columns(row=np.searchsorted(rows, cells[0]), week=cells[1])
    return located.filter(np.isin(cells[0], rows))


def _activeness(events: Events, rows: Ints, weeks: Ints) -> Iterator[Floats]:
    """For each week, rows x 4. Posts by nobody in particular count as one member of a group."""
    posts = _located(events.posts, events.post_cells, rows)
    first = posts.with_row_index().select(pl.first("index").over("row", "member")).to_series()
    firsts, pairs = np.unique(first.to_numpy(), return_inverse=True)
    at = posts["at"].to_numpy()
    row = posts["row"].to_numpy()[firsts]
    arrived = (at - WEEK * posts["tenure_weeks"].to_numpy())[firsts]
    last_post, done = np.full(len(firsts), -np.inf), 0
    for week, upto in zip(weeks, np.searchsorted(posts["week"].to_numpy(), weeks), strict=True):
        np.maximum.at(last_post, pairs[done:upto], at[done:upto])
        done, start = upto, events.end - WEEK * (len(events.weeks) - week)
        seen = slice(np.searchsorted(firsts, upto))
        weight = np.exp2((last_post[seen] - start) / (WEEK * ACTIVE_HALF_LIFE))
        age = (start - arrived[seen]) / WEEK
        tenure = np.where(np.isnan(age), 3, np.digitize(age, TENURE_WEEKS["middle"]))
        sums = np.bincount(4 * row[seen] + tenure, weight, 4 * len(rows)).astype(float)
        young, middle, old, unknown = sums.reshape(-1, 4).T
        known = young + middle + old
        shares = _ratio(unknown, known + unknown), _ratio(young, known), _ratio(old, known)
        yield np.column_stack([np.log1p(known + unknown), *shares])


def _likeness(events: Events, rows: Ints, weeks: Ints) -> Iterator[Floats]:
    """For each week, the correlations between groups' known memberships, with a zero diagonal."""
    joins = _located(events.joins, events.join_cells, rows)
    member = (joins["member"].rank("dense") - 1).to_numpy()
    row, known = joins["row"].to_numpy(), joins["week"].to_numpy()
    size = len(rows)
    # A member's row holds the place of each of their joins in order of time, from 1.
    places = csr_array((np.arange(1, len(row) + 1), (member, row)), (len(row) + 1, size))
    firsts = np.sort(np.unique(member, return_index=True)[1])
    shared, sizes, done = np.zeros((size, size)), np.zeros(size), 0
    for upto in np.searchsorted(known, weeks):
        for start in range(done, upto, _JOINS_AT_ONCE):
            new = np.arange(start, min(start + _JOINS_AT_ONCE, upto))
            others = places[member[new]].tocoo()
            earlier = others.data <= new[others.row]
            pairs = row[new[others.row[earlier]]], others.col[earlier]
            np.add.at(shared, pairs, 1.0)
            np.add.at(shared, pairs[::-1], 1.0)
        sizes += np.bincount(row[done:upto], minlength=size)
        done, members = upto, np.searchsorted(firsts, upto)
        scale = _ratio(np.ones(size), np.sqrt(sizes * (members - sizes)))
        correlations = members * shared
        correlations -= np.outer(sizes, sizes)
        correlations *= scale
        correlations *= scale[:, None]
        np.fill_diagonal(correlations, 0)
        yield correlations


def _ratio(part: Floats, whole: Floats) -> Floats:
    """Zero where it is undefined."""
    return np.asarray(np.divide(part, whole, out=np.zeros(part.shape), where=whole > 0))
