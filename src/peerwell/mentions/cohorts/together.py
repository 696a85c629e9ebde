"""Which symptoms and drugs the same members name.

Whoever writes much names more of everything, which alone would tie every pair together. So the
odds ratio is Mantel and Haenszel's, among members who wrote about as many words, with the interval
of Robins, Breslow and Greenland.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import betainc, gammaln, softmax
from scipy.stats import false_discovery_control

from peerwell.arrays import Floats
from peerwell.concepts import KINDS
from peerwell.errors import InputError
from peerwell.exhibits import Exhibits, Table, intervals
from peerwell.files import Location
from peerwell.mentions.cohorts.stored import affirmed, check_least, read_cohort, recorded, showable
from peerwell.stats.metrics import Z_95
from peerwell.stats.small_counts import FEWEST, HIDDEN, written_count

PERIODS = ("all", "before", "after")
_DRAWN = 20
_STRATA_A_DOUBLING = 2
_NOTABLE_P, _ROUGH_VARIANCE = 0.1, 100  # below both, an approximate p is worked out exactly
_RATIO = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")
_MEASURES = ("both", *_RATIO, "p", "telling")


def named_together(
    cohort: Location,
    *,
    kinds: Sequence[str] = ("symptom", "drug"),
    period: str = "all",
    use: str | None = None,
    least_authors: int = FEWEST,
) -> Exhibits:
    """The table and figure `together`: a row for each pair, the surest association first."""
    check_least(least_authors)
    if len(kinds) != 2 or not set(kinds) <= set(KINDS):
        raise InputError(f"Give two kinds, each one of {', '.join(KINDS)}.")
    if period not in PERIODS:
        raise InputError(f"The period is one of {', '.join(PERIODS)}, not {period!r}.")
    found = read_cohort(cohort)
    posts = found.posts.filter(role="member", **({} if period == "all" else {"period": period}))
    words = posts.group_by("author").agg(pl.col("words").sum()).collect()
    said = affirmed(posts, "author", use=use).filter(pl.col("kind").is_in(kinds)).collect()
    pairs = associations(said, words, kinds, least_authors)

    title = f"{kinds[0].capitalize()}s and {kinds[1]}s named by the same members"
    method = (
        f"Counts are of members, out of {written_count(len(words), least_authors)}. Negated "
        "mentions are left out. Odds ratios, with 95% intervals, compare members who wrote about "
        "as much; q allows for the number of pairs. A pair is left out if any group of its 2 by 2 "
        f"table is under {least_authors} but not empty. Naming both shows no cause."
    )
    formats = dict.fromkeys(_RATIO, ".2f") | {"q": ".2g"}
    tables = {"together": Table(title, pairs, method, formats, HIDDEN)}
    label = pl.concat_str(pairs.columns[:2], separator=" + ")
    top = pairs.head(_DRAWN).with_columns(pair=label)
    axis = "Odds ratio (95% interval)"
    figure = intervals(title, top, "pair", *_RATIO, axis=axis, reference=1, log=True)
    options = {"kinds": kinds, "period": period, "use": use, "least_authors": least_authors}
    notes = [] if len(pairs) else ["No pair is named by enough members to be shown."]
    figures = {"together": figure} if len(top) else {}
    return Exhibits(title, tables, figures, notes, recorded("named_together", found, options))


def associations(
    said: pl.DataFrame, words: pl.DataFrame, kinds: Sequence[str], least: int
) -> pl.DataFrame:
    """`said` has post, author, id, name and kind. `words` has each author, and their words."""
    authors = words.sort("author").with_row_index("row")
    strata = (np.log2(1 + authors["words"].to_numpy()) * _STRATA_A_DOUBLING).astype(int)
    said = said.join(authors, "author").filter(pl.col("author").n_unique().over("id") >= least)
    sides = [said.filter(kind=kind) for kind in kinds]
    (first, left), (second, right) = (_who_names(side, len(authors)) for side in sides)
    pairs = first.join(second, how="cross", suffix="_2", maintain_order="left_right")
    measured = zip(_MEASURES, _stratified(left, right, strata, least), strict=True)
    pairs = pairs.with_columns(pl.Series(name, values.ravel()) for name, values in measured)
    if kinds[0] == kinds[1]:
        pairs = pairs.filter(pl.col("id") < pl.col("id_2"))
    # Over the hidden pairs too: those that are shown were picked for being frequent.
    q = false_discovery_control(pairs["p"].to_numpy()) if len(pairs) else []
    both, one, other = pl.col("both").cast(pl.Int64), pl.col("naming"), pl.col("naming_2")
    cells = one - both, other - both, len(authors) - one - other + both
    shown = pairs.with_columns(q=pl.Series(q, dtype=pl.Float64)).filter(
        both >= least, pl.col("telling") > 0, showable(least, *cells)
    )
    close = pl.col("close").fill_null(0)
    names = kinds if kinds[0] != kinds[1] else (kinds[0], f"other_{kinds[1]}")
    return (
        shown.join(_in_one_post(*sides), ["id", "id_2"], "left")
        .sort(pl.col("odds_ratio") < 1, "p", "id", "id_2")
        .select(
            pl.col("name").alias(names[0]),
            pl.col("name_2").alias(names[1]),
            one.alias(f"name_{names[0]}"),
            other.alias(f"name_{names[1]}"),
            both.alias("name_both"),
            pl.when(showable(least, close, both - close)).then(close).alias("in_one_post"),
            *_RATIO,
            "q",
        )
    )


def _who_names(said: pl.DataFrame, authors: int) -> tuple[pl.DataFrame, sparse.csr_array]:
    """The concepts, and a matrix of authors by those concepts."""
    once = said.unique(["row", "id"])
    concepts = once.group_by("id", "name").agg(naming=pl.len().cast(pl.Int64)).sort("id")
    at = once["row"].to_numpy(), once["id"].rank("dense").to_numpy() - 1
    return concepts, sparse.csr_array((np.ones(len(once)), at), shape=(authors, len(concepts)))


def _in_one_post(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    both = first.select("post", "author", "id").join(second.select("post", id_2="id"), "post")
    return both.group_by("id", "id_2").agg(close=pl.col("author").n_unique().cast(pl.Int64))


def _stratified(
    left: sparse.csr_array, right: sparse.csr_array, strata: Floats, least: int
) -> list[Floats]:
    """`_MEASURES`, for each column of `left` with each of `right`.

    a, b, c and d count those who name both, the first alone, the second alone and neither.
    `telling` is 0 where no stratum has members who differ in both.
    """
    sums = np.zeros((8, left.shape[1], right.shape[1]))
    margins = []
    for stratum in np.unique(strata):
        x, y = left[strata == stratum], right[strata == stratum]
        n, one, other = x.shape[0], x.sum(axis=0)[:, None], y.sum(axis=0)[None, :]
        margins.append((n, one.ravel(), other.ravel()))
        a = (x.T @ y).toarray()
        b, c, d = one - a, other - a, n - one - other + a
        r, s, alike = a * d / n, b * c / n, (a + d) / n
        spread = one * other * (n - one) * (n - other) / (n**2 * max(n - 1, 1))
        mixed = alike * s + (1 - alike) * r
        sums += [a, r, s, alike * r, mixed, (1 - alike) * s, one * other / n, spread]
    both, r, s, of_r, mixed, of_s, expected, spread = sums
    # A ratio of 0 or infinity has no interval, so it gains a stratum with a half in each cell.
    extra = (r * s == 0) / 8
    r, s, of_r, mixed, of_s = (
        r + extra,
        s + extra,
        of_r + extra / 2,
        mixed + extra,
        of_s + extra / 2,
    )
    ratio = r / s
    margin = np.exp(Z_95 * np.sqrt((of_r / r**2 + mixed / (r * s) + of_s / s**2) / 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        p = _two_sided(both, expected, spread)
    for i, j in np.argwhere((both >= least) & (p < _NOTABLE_P) & (spread < _ROUGH_VARIANCE)):
        p[i, j] = _exact(int(both[i, j]), [(n, one[i], other[j]) for n, one, other in margins])
    return [both, ratio, ratio / margin, ratio * margin, p, spread]


def _two_sided(count: Floats, mean: Floats, variance: Floats) -> Floats:
    """By a binomial of that mean and variance. Chi-square finds too much among rare pairs.

    Far out in the tail of a pair that few name, it can be thousands of times too large.
    """
    chance = (1 - variance / mean).clip(1e-9, 1 - 1e-9)
    trials = mean / chance
    at_least = np.where(count > 0, betainc(count, (trials - count + 1).clip(1), chance), 1)
    at_most = np.where(count < trials, betainc(trials - count, count + 1, 1 - chance), 1)
    return np.where(variance > 0, (2 * np.minimum(at_least, at_most)).clip(0, 1), 1)


def _exact(both: int, margins: Sequence[tuple[int, float, float]]) -> float:
    """Two-sided, given how many each stratum has, and how many of them name each of the two."""
    chances = np.ones(1)
    for n, one, other in margins:
        a = np.arange(min(one, other) + 1)
        ways = -gammaln(np.array([a, one - a, other - a, n - one - other + a]) + 1).sum(axis=0)
        chances = np.convolve(chances, np.trim_zeros(softmax(ways), "b"))
    return min(1.0, 2 * float(min(chances[both:].sum(), chances[: both + 1].sum())))
