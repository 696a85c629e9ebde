"""The tags that set camps apart, the posts that they mark as relevant, and how alike tags are."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.stats import false_discovery_control, hypergeom, spearmanr

from peerwell.arrays import Floats, Mask
from peerwell.hazards import NotEstimable
from peerwell.research.camps.labels import NEUTRAL
from peerwell.research.camps.statistics import Missing, require_both, shuffle_p, shuffled
from peerwell.stats.metrics import Z_95, Estimate
from peerwell.stats.small_counts import FEWEST

RELEVANT_RATIO = 10
_LISTED = 20
_FALSE_DISCOVERIES = 0.05
_LABELLED_ENOUGH = 0.9  # of the camps' posts, for their labels to stand in for tags
_TAGS = (
    pl.col("tags")
    .str.to_lowercase()
    .str.split("|")
    .list.eval(pl.element().str.strip_chars("# "))
    .list.unique()
)


@dataclass(frozen=True)
class TagRatio:
    """`users` of the `of` members who tag use this tag, against `others` of `others_of`."""

    tag: str
    users: int
    of: int
    others: int
    others_of: int
    ratio: Estimate


@dataclass(frozen=True)
class Relevance:
    against: str | None  # neutral or unlabelled members; None if the posts' labels decide
    tags: list[str]
    posts: list[int]  # relevant ones, by each camp


@dataclass(frozen=True)
class Similarity:
    """Mean cosines between members' counts of tags."""

    within: list[Estimate]
    across: Estimate
    p_value: float  # that within exceeds across, by shuffling members' labels
    correlation: float | None  # Spearman's, of how many in each camp use each tag


def tag_uses(posts: pl.DataFrame) -> pl.DataFrame:
    """author, camp, tag and `len`, the number of posts."""
    tagged = posts.filter(pl.col("tags") != "", pl.col("author") != "")
    uses = tagged.select("author", "camp", tag=_TAGS).explode("tag").filter(pl.col("tag") != "")
    return uses.group_by("author", "camp", "tag").len().sort("author", "tag")


def distinguishing_tags(uses: pl.DataFrame, names: Collection[str]) -> list[list[TagRatio]]:
    first, second = (uses.filter(camp=camp) for camp in (0, 1))
    _require_tags(uses)
    return [
        [each for each in _ratios(*pair) if _listable(each.tag, names)][:_LISTED]
        for pair in ((first, second), (second, first))
    ]


def relevance(
    posts: pl.DataFrame, uses: pl.DataFrame, unit: str, names: Collection[str]
) -> tuple[Relevance | Missing, pl.Series]:
    """The rule, and whether each post meets it. Without a rule, none does."""
    own = posts.filter(pl.col("camp") < NEUTRAL)
    rule: Relevance | Missing
    try:
        against, tags = _relevant_tags(uses)
        meets = _TAGS.list.eval(pl.element().is_in(tags)).list.any()
        listed = [tag for tag in tags if _listable(tag, names)]
        rule = Relevance(against, listed, _by_camp(own.filter(meets)))
    except NotEstimable as error:
        if unit == "post" and own["class_"].count() >= _LABELLED_ENOUGH * len(own):
            meets = (pl.col("class_") < NEUTRAL).fill_null(False)
            rule = Relevance(None, [], _by_camp(own.filter(meets)))
        else:
            rule, meets = Missing(str(error)), pl.lit(False)
    return rule, posts.with_columns(relevant=meets)["relevant"]


def _by_camp(posts: pl.DataFrame) -> list[int]:
    return [len(posts.filter(camp=camp)) for camp in (0, 1)]


def _relevant_tags(uses: pl.DataFrame) -> tuple[str, list[str]]:
    _require_tags(uses)
    against, others = "neutral", uses.filter(camp=NEUTRAL)
    if others["author"].n_unique() < FEWEST:
        against, others = "unlabelled", uses.filter(pl.col("camp").fill_null(NEUTRAL) == NEUTRAL)
    if others["author"].n_unique() < FEWEST:
        raise NotEstimable(f"Fewer than {FEWEST} members outside the camps use tags.")
    ratios = [each for camp in (0, 1) for each in _ratios(uses.filter(camp=camp), others)]
    tags = sorted({each.tag for each in ratios if each.ratio.value >= RELEVANT_RATIO})
    if not tags:
        raise NotEstimable(
            f"No tag is {RELEVANT_RATIO} times as common in a camp as among {against} members."
        )
    return against, tags


def _require_tags(uses: pl.DataFrame) -> None:
    if uses.is_empty():
        raise NotEstimable("The posts have no tags.")
    taggers = uses.filter(pl.col("camp") < NEUTRAL).unique("author")
    require_both(taggers["camp"].to_numpy() == 0, "use tags")


def _listable(tag: str, names: Collection[str]) -> bool:
    return "@" not in tag and tag not in names


def _ratios(own: pl.DataFrame, others: pl.DataFrame) -> list[TagRatio]:
    """Tags more common among `own` by Fisher's test, allowing for their number. Surest first."""
    of, others_of = own["author"].n_unique(), others["author"].n_unique()
    counts = own.group_by("tag").len("users").join(others.group_by("tag").len(), "tag", "left")
    # Chosen by both sides' users together, so that the choice does not favour a difference.
    counts = counts.fill_null(0).filter(pl.col("users") + pl.col("len") >= FEWEST)
    if counts.is_empty():
        return []
    users, rest = counts.select("users", "len").to_numpy().astype(int).T
    chance = hypergeom.sf(users - 1, of + others_of, users + rest, of).clip(0, 1)
    real = false_discovery_control(chance) <= _FALSE_DISCOVERIES / 2  # each camp is tested
    found = [
        TagRatio(tag, k, of, m, others_of, tag_ratio(k, of, m, others_of))
        for tag, k, m in counts.filter(real & (users >= FEWEST)).rows()
    ]
    return sorted(found, key=lambda each: (-each.ratio.low, each.tag))


def tag_ratio(users: int, of: int, others: int, others_of: int) -> Estimate:
    counts = np.array([users, others]) + 0.5
    shares = counts / [of + 1, others_of + 1]
    margin = Z_95 * np.sqrt(((1 - shares) / counts).sum())
    return Estimate(*(shares[0] / shares[1] * np.exp([0, -margin, margin])).tolist())


def tag_vectors(uses: pl.DataFrame) -> tuple[csr_array, Mask]:
    """Unit rows for the camps' members, over tags that five use, and who is in the first camp."""
    _require_tags(uses)
    kept = uses.filter(pl.len().over("tag") >= FEWEST).filter(pl.col("camp") < NEUTRAL)
    first = kept.unique("author", maintain_order=True)["camp"].to_numpy() == 0
    require_both(first, f"use a tag that {FEWEST} members share")
    count = pl.col("len").cast(pl.Float64)
    values, rows, columns = kept.select(
        count / (count**2).sum().over("author").sqrt(),
        pl.col("author").rle_id(),
        pl.col("tag").rank("dense") - 1,
    )
    return csr_array((values.to_numpy(), (rows.to_numpy(), columns.to_numpy()))), first


def tag_similarity(uses: pl.DataFrame) -> Similarity:
    vectors, first = tag_vectors(uses)
    camps = first, ~first
    sums = [vectors @ (vectors.T @ camp.astype(float)) for camp in camps]
    within = [(sums[i][camp] - 1) / (camp.sum() - 1) for i, camp in enumerate(camps)]
    across = [sums[1 - i][camp] / (~camp).sum() for i, camp in enumerate(camps)]
    users = np.array([(vectors > 0).T @ camp.astype(float) for camp in camps])
    return Similarity(
        within=[_mean_of_pairs(means, means, shared=True) for means in within],
        across=_mean_of_pairs(across[0], across[1], shared=False),
        p_value=shuffle_p(_similarity_gaps(vectors, first)),
        correlation=float(spearmanr(*users).statistic) if np.ptp(users, axis=1).all() else None,
    )


def _mean_of_pairs(left: Floats, right: Floats, shared: bool) -> Estimate:
    """From each member's mean over partners. A member on both sides of the pairs counts twice."""
    variance = sum(side.var(ddof=1) / len(side) for side in (left, right)) * (1 + shared)
    bounds = left.mean() + Z_95 * np.sqrt(variance) * np.array([0, -1, 1])
    return Estimate(*bounds.clip(0, 1).tolist())


def _similarity_gaps(vectors: csr_array, first: Mask) -> Floats:
    """Within less across, for each labelling. Sums of vectors spare a loop over pairs."""
    one = vectors.T @ shuffled(first)
    other = vectors.sum(0)[:, None] - one
    n, m = first.sum(), (~first).sum()
    within = ((one**2).sum(0) - n) / (n * (n - 1)) + ((other**2).sum(0) - m) / (m * (m - 1))
    gaps: Floats = within / 2 - (one * other).sum(0) / (n * m)
    return gaps
