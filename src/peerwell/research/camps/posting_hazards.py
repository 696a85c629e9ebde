"""What goes with a camp's members posting more: the 14 covariates of the thesis's Table 8."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from peerwell.arrays import Floats
from peerwell.hazards import Effect, NotEstimable, Panel, fit_hazards
from peerwell.research.camps.cessation import comments_between
from peerwell.stats.metrics import Estimate
from peerwell.stats.small_counts import FEWEST

BIN_DAYS, RECENT_DAYS = 10, 30
_MEASURES = (
    "posts",
    "relevant posts",
    "views",
    "views of relevant posts",
    "comments from own camp",
    "comments from other camp",
    "share of comments from own camp",
)
COVARIATES = tuple(f"{name} ({span})" for span in ("last 30 days", "earlier") for name in _MEASURES)
_REWORDED = {
    r"(?<=\.) (Try|Leave|Add) .*": "",  # advice for those who choose their own features
    r"\b(group|unit)(s?)\b": r"member\2",
    r"\bfeature": "covariate",
}


@dataclass(frozen=True)
class Covariate:
    name: str
    change: Estimate  # in the rate of posting, for one SD more with the others fixed
    p_value: float
    adjusted_p: float  # Holm's, over the camp's covariates


@dataclass(frozen=True)
class PostingHazards:
    relevant_only: bool  # or else the outcome is any post
    covariates: list[Covariate]
    dropped: dict[str, str]
    warnings: list[str]


def posting_hazards(posts: pl.DataFrame, camp: int, end: float) -> PostingHazards:
    relevant_only = bool(posts["relevant"].any())
    panel = posting_panel(posts, camp, end, relevant_only)
    outcome = "relevant post" if relevant_only else "post"
    try:
        fit = fit_hazards(panel)
    except NotEstimable as error:
        raise NotEstimable(_reworded(error.remark.written(FEWEST), outcome)) from None
    empty = dict(zip(COVARIATES, np.count_nonzero(panel.features, axis=0) == 0, strict=True))
    return PostingHazards(
        relevant_only=relevant_only,
        covariates=_covariates(fit.coefficient_effects()),
        dropped={
            name: "has no data" if empty[name] else _reworded(why, outcome)
            for name, why in fit.dropped.items()
        },
        warnings=[_reworded(warning, outcome) for warning in fit.warnings],
    )


def posting_panel(posts: pl.DataFrame, camp: int, end: float, relevant_only: bool) -> Panel:
    """A row for each member and whole bin after their first post. Bins count back from the end."""
    comments = comments_between(posts).filter(partner_camp=camp)
    received = comments.partition_by("partner", as_dict=True)
    members = posts.filter(camp=camp).partition_by("author", as_dict=True)
    features, counts, bins = [], [], []
    for member, own in members.items():
        back = np.arange(np.ceil((end - own["day"][0]) / BIN_DAYS) - 1, 0, -1)
        starts = end - BIN_DAYS * back
        features.append(_history(own, received.get(member, comments.clear()), camp, starts))
        days = (own.filter("relevant") if relevant_only else own)["day"].to_numpy()
        counts.append(np.diff(days.searchsorted(np.append(starts, end), "right")))
        bins.append(-back)
    if not any(map(len, bins)):
        raise NotEstimable(f"No member of the camp has {BIN_DAYS} days of history.")
    values = np.log1p(np.vstack(features))
    values /= np.where(np.ptp(values, axis=0) > 0, values.std(0), 1)  # the fit centres them
    units = np.repeat(np.arange(len(bins)), list(map(len, bins)))
    return Panel(values, np.concatenate(counts), units, np.concatenate(bins), COVARIATES)


def _history(own: pl.DataFrame, comments: pl.DataFrame, camp: int, starts: Floats) -> Floats:
    """Bins by covariates, from what had happened by the start of each bin."""
    relevant, views = own["relevant"].to_numpy(), own["views"].fill_null(0).to_numpy()
    friendly = comments["camp"].to_numpy() == camp
    acts = (
        (own, np.column_stack([np.ones(len(own)), relevant, views, views * relevant])),
        (comments, np.column_stack([friendly, ~friendly])),
    )

    def totals(until: Floats) -> Floats:
        sums = []
        for frame, values in acts:
            running = np.vstack([np.zeros(values.shape[1]), values.cumsum(0)])
            sums.append(running[frame["day"].to_numpy().searchsorted(until, "right")])
        return np.hstack(sums)

    earlier = totals(starts - RECENT_DAYS)
    return np.hstack([_with_share(totals(starts) - earlier), _with_share(earlier)])


def _with_share(counts: Floats) -> Floats:
    return np.column_stack([counts, counts[:, -2] / np.maximum(counts[:, -2:].sum(1), 1)])


def _covariates(effects: list[Effect]) -> list[Covariate]:
    adjusted, highest = {}, 0.0
    for rank, effect in enumerate(sorted(effects, key=lambda each: each.p_value)):
        highest = adjusted[effect.name] = min(
            1, max(highest, (len(effects) - rank) * effect.p_value)
        )
    return [
        Covariate(e.name, Estimate(e.ratio - 1, e.low - 1, e.high - 1), e.p_value, adjusted[e.name])
        for e in effects
    ]


def _reworded(message: str, outcome: str) -> str:
    for pattern, wording in _REWORDED.items():
        message = re.sub(pattern, wording, message)
    return message.replace("event", outcome)
