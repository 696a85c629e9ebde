"""Fits Lee et al.'s classifier to any table of ties, and predicts the next period's new ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.frames import as_frame, filled_ids
from peerwell.research.links.classifiers import CLASSIFIERS, fit_classifier
from peerwell.research.links.networks import MOST_CHANNELS, Ties
from peerwell.research.links.pair_features import (
    activity_products,
    community_features,
    embedding_feature,
)
from peerwell.research.links.pairs import Pairs, open_pairs, teachable
from peerwell.research.links.study import MOST_MEMBERS, LinkStudy

_ENDS = "source", "target"
_EXTRAS = {"community": community_features, "embedding": embedding_feature}


@dataclass(frozen=True)
class LinkConfig:
    classifier: str = "logistic"
    extras: Sequence[str] = ()  # community, embedding
    training_periods: int = 4
    days: int = 7  # in a period, where the table has dates
    members: int = 300  # a period's pairs are drawn from this many of its busiest
    seed: int = 0

    def __post_init__(self) -> None:
        if self.classifier not in CLASSIFIERS:
            raise InputError(f"Choose the classifier from {', '.join(CLASSIFIERS)}.")
        if set(self.extras) - set(_EXTRAS):
            raise InputError(f"Give extras as a list, from {', '.join(_EXTRAS)}.")
        if self.days < 1 or self.seed < 0:
            raise InputError("A period needs a day or more, and the seed must not be negative.")
        LinkStudy(training_weeks=self.training_periods, members=self.members)  # the same limits


DEFAULTS = LinkConfig()


@dataclass(frozen=True, eq=False)
class LinkModel:
    config: LinkConfig
    channels: tuple[str, ...]  # those that are stacked
    pairs: int  # learnt from
    new_ties: int  # among them
    _latest: pl.DataFrame = field(repr=False)
    _classify: Callable[[Floats], Floats] = field(repr=False)

    def predict(self, pairs: Any = None, ties: Any = None) -> pl.DataFrame:
        """source, target, the `chance` of a new tie next period, and the `activity` baseline.

        Without `pairs`, it is every untied pair of the busiest members, the likeliest first.
        With them, it keeps their order. The chance is null for a pair that is tied already, and
        an unknown member has no ties. The network is the last period of `ties`, or of the fit.
        """
        latest = self._latest if ties is None else _read(ties, self.config).filter(age=0)
        if pairs is None:
            ids = _ids(latest)
            known = _ties(latest, ids, self.channels)
            found = self._scored(open_pairs(known, known, self.config.members), ids)
            return found.sort("chance", "activity", descending=True, maintain_order=True)
        asked = _ends(pairs, "The table of pairs")
        ids = _ids(latest, asked)
        known = _ties(latest, ids, self.channels)
        # Features are made for a grid of members, so many members are taken a few at a time.
        step = max(len(asked), 1) if len(_ids(asked)) <= MOST_MEMBERS else MOST_MEMBERS // 2
        parts = (asked.slice(start, step) for start in range(0, max(len(asked), 1), step))
        return pl.concat(self._scored(_asked_pairs(known, part, ids), ids) for part in parts)

    def _scored(self, pairs: Pairs, ids: pl.Series) -> pl.DataFrame:
        chances: Floats = np.zeros(0)
        activity = chances
        if len(pairs.tied):
            features = _features(pairs, len(self.channels), self.config)
            chances = np.where(pairs.tied, np.nan, self._classify(features))
            activity = activity_products(pairs)
        source, target = (ids.gather(pairs.members[places]) for places in pairs.cells)
        columns = {"source": source, "target": target, "chance": chances, "activity": activity}
        return as_frame(columns)


def fit_links(ties: Any, config: LinkConfig = DEFAULTS) -> LinkModel:
    """`ties` has source, target and period (whole numbers or dates), and perhaps channel.

    It is a pandas or polars frame, or a dict of arrays. Ties have no direction. Dates are cut
    into periods counting back from the latest, so that the last period is whole.
    """
    table = _read(ties, config).filter(pl.col("age") <= config.training_periods)
    counted = table["channel"].value_counts().sort("count", "channel", descending=[True, False])
    ids, channels = _ids(table), tuple(counted["channel"][:MOST_CHANNELS])
    periods = [
        _ties(table.filter(age=age), ids, channels) for age in range(config.training_periods + 1)
    ]
    taught = [open_pairs(known, later, config.members) for later, known in pairwise(periods)]
    tied = np.concatenate([pairs.tied for pairs in taught])
    if not teachable(tied):
        raise InputError(
            "There is nothing to learn from. It takes two periods in a row, in the second of "
            "which some, but not all, of the first one's untied pairs form a tie. "
            "Try more training_periods, or longer periods."
        )
    features = np.vstack([_features(it, len(channels), config) for it in taught if len(it.tied)])
    classify = fit_classifier(config.classifier, features, tied, config.seed)
    return LinkModel(config, channels, len(tied), int(tied.sum()), table.filter(age=0), classify)


def _ends(table: Any, what: str, *more: str) -> pl.DataFrame:
    frame = as_frame(table, (*_ENDS, *more), what)
    return frame.with_columns(filled_ids(frame[end]) for end in _ENDS)


def _read(ties: Any, config: LinkConfig) -> pl.DataFrame:
    """`age` counts periods back from the latest, which is 0."""
    table = _ends(ties, "The table of ties", "period").filter(pl.col("source") != pl.col("target"))
    if table.is_empty():
        raise InputError("No row ties two different members, so there are no links to predict.")
    period, back = table["period"], pl.col("period").max() - pl.col("period")
    if period.has_nulls():
        raise InputError("A tie has no period. Fill it in, or remove the row.")
    if period.dtype in (pl.Date, pl.Datetime):
        back = back.dt.total_days() // config.days
    elif not period.dtype.is_numeric() or not (period.is_finite() & (period % 1 == 0)).all():
        raise InputError("Give the period as whole numbers or as dates. Convert text first.")
    channel = pl.col("channel").cast(pl.String) if "channel" in table.columns else pl.lit("")
    return table.select(*_ENDS, channel=channel.fill_null(""), age=back.cast(pl.Int64))


def _ids(*tables: pl.DataFrame) -> pl.Series:
    return pl.concat([table[end] for table in tables for end in _ENDS]).unique().sort()


def _numbers(table: pl.DataFrame, ids: pl.Series) -> list[Ints]:
    return [ids.search_sorted(table[end]).to_numpy().astype(int) for end in _ENDS]


def _ties(table: pl.DataFrame, ids: pl.Series, channels: tuple[str, ...]) -> Ties:
    """A channel that is not stacked gets a number that no feature reads."""
    numbers = {name: number for number, name in enumerate(channels)}
    channel = table["channel"].replace_strict(numbers, default=len(numbers), return_dtype=pl.Int64)
    source, target = _numbers(table, ids)
    return Ties(source, target, channel.to_numpy(), len(ids))


def _asked_pairs(known: Ties, asked: pl.DataFrame, ids: pl.Series) -> Pairs:
    members, places = np.unique(np.concatenate(_numbers(asked, ids)), return_inverse=True)
    first, second = places.reshape(2, -1)
    tied = known.network()[members][:, members].toarray()[first, second] > 0
    return Pairs(known, members, (first, second), tied | (first == second))


def _features(pairs: Pairs, channels: int, config: LinkConfig) -> Floats:
    blocks = [pairs.neighbour_features(channel) for channel in range(channels)]
    for extra in config.extras:
        blocks += [_EXTRAS[extra](pairs, channel, config.seed) for channel in range(channels)]
    return np.column_stack(blocks)
