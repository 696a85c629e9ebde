"""How much each camp posts, and how much of a response its posts get."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from scipy.special import stdtr
from scipy.stats import mannwhitneyu, spearmanr

from peerwell.arrays import Floats, Ints
from peerwell.hazards import NotEstimable
from peerwell.research.camps.labels import NEUTRAL
from peerwell.research.camps.statistics import Missing, attempt, pooled_rate, require_both
from peerwell.stats.metrics import Estimate
from peerwell.stats.small_counts import FEWEST

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_MOST_PERIODS = 120
_FEWEST_PERIODS = 6  # for a correlation


@dataclass(frozen=True)
class Rate:
    count: int
    per: int
    rate: Estimate


@dataclass(frozen=True)
class Engagement:
    rates: list[Rate | None]  # each camp, then neutral; None with too few members
    p_value: float  # of the difference between the camps


@dataclass(frozen=True)
class Volume:
    relevant_only: bool
    unit: str  # month, quarter or year
    periods: list[date]
    posts: list[list[int]]  # camps by periods
    correlation: float | None  # Spearman's
    median_posts: list[float]  # of any kind, by each camp's members who have posted
    p_value: float  # of the rank-sum test on those


def engagement(posts: pl.DataFrame) -> dict[str, Engagement | Missing]:
    counted = _with_replies(posts).filter(pl.col("class_").is_not_null(), pl.col("author") != "")
    counted = counted.with_columns(posts=1)
    measures = ("views", "posts"), ("likes", "views"), ("replies", "views"), ("replies", "posts")
    return {
        f"{count} per {per[:-1]}": attempt(_compare, counted, count, per) for count, per in measures
    }


def _with_replies(posts: pl.DataFrame) -> pl.DataFrame:
    """Replies by others. Those of an opening post are the whole thread's, as its views are."""
    in_thread = pl.len().over("thread") - pl.len().over("thread", "author")
    direct = posts.filter(pl.col("author") != pl.col("partner")).group_by(post="parent").len()
    return posts.join(direct, on="post", how="left").with_columns(
        replies=pl.when("opens").then(in_thread).otherwise(pl.col("len").fill_null(0))
    )


def _compare(posts: pl.DataFrame, count: str, per: str) -> Engagement:
    for column in per, count:
        if not posts[column].sum():
            raise NotEstimable(f"The labelled posts have no {column}.")
    known = posts.filter(pl.col(count).is_not_null(), pl.col(per) > 0)
    sums = known.group_by("author", "class_").agg(pl.col(count, per).sum()).sort("author")
    member = sums["author"].rle_id().to_numpy()
    counts, totals = np.zeros((2, NEUTRAL + 1, sums["author"].n_unique()))
    counts[sums["class_"].to_numpy(), member] = sums[count].to_numpy()
    totals[sums["class_"].to_numpy(), member] = sums[per].to_numpy()
    rates = [_rate(*pair) for pair in zip(counts, totals, strict=True)]
    if None in rates[:NEUTRAL]:
        raise NotEstimable(f"Fewer than {FEWEST} members of a camp have posts with these counts.")
    return Engagement(rates, _difference_p(counts[:NEUTRAL], totals[:NEUTRAL]))


def _rate(counts: Floats, totals: Floats) -> Rate | None:
    if (posted := totals > 0).sum() < FEWEST:
        return None
    return Rate(int(counts.sum()), int(totals.sum()), pooled_rate(counts[posted], totals[posted]))


def _difference_p(counts: Floats, totals: Floats) -> float:
    """A jackknife over members, who may have posts in both camps. Arrays are camps by members."""
    count, total = counts.sum(1, keepdims=True), totals.sum(1, keepdims=True)
    first, second = ((count - counts) / (total - totals))[:, totals.any(0)]
    error = np.sqrt((len(first) - 1) * np.var(first - second))
    gap = abs(np.diff((count / total).ravel())[0])
    return float(2 * stdtr((totals > 0).sum(1).min() - 1, -gap / max(error, 1e-12)))


def volume(posts: pl.DataFrame) -> Volume:
    """The correlation has no test, since one month's count depends on the last."""
    own = posts.filter(pl.col("camp") < NEUTRAL)
    camp, made = own.group_by("author", "camp").len().select("camp", "len").to_numpy().T
    require_both(camp == 0, "have posted in public")
    relevant_only = bool(own["relevant"].any())
    shown = own.filter("relevant") if relevant_only else own
    months = shown["day"].to_numpy().astype(int).astype("datetime64[D]").astype("datetime64[M]")
    unit, periods, counts = _by_period(months.astype(int), shown["camp"].to_numpy())
    varied = len(periods) >= _FEWEST_PERIODS and np.ptp(counts, axis=1).all()
    return Volume(
        relevant_only=relevant_only,
        unit=unit,
        periods=periods,
        posts=counts.tolist(),
        correlation=float(spearmanr(*counts).statistic) if varied else None,
        median_posts=[float(np.median(made[camp == each])) for each in (0, 1)],
        p_value=float(mannwhitneyu(made[camp == 0], made[camp == 1]).pvalue if np.ptp(made) else 1),
    )


def _by_period(months: Ints, camp: Ints) -> tuple[str, list[date], Ints]:
    """In the shortest periods for which a report need hide no more than a quarter of the counts."""
    for unit, length in _MONTHS.items():  # noqa: B007 (the last one tried is returned)
        period = months // length
        counts = np.zeros((2, np.ptp(period) + 1), int)
        np.add.at(counts, (camp, period - period.min()), 1)
        if counts.shape[1] <= _MOST_PERIODS and np.mean(counts < FEWEST) <= 0.25:
            break
    starts = length * np.arange(period.min(), period.max() + 1)
    return unit, starts.astype("datetime64[M]").astype("datetime64[D]").tolist(), counts
