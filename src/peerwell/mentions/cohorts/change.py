"""What members name more or less often after their first disclosure, against their matches.

An author's figure is the share of their posts that name a concept, so it does not grow with the
number of posts. A member and their matches make one observation: a difference in differences.
"""

from datetime import date

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit
from scipy.stats import false_discovery_control

from peerwell.errors import InputError
from peerwell.exhibits import Exhibits, Table, intervals
from peerwell.files import Location
from peerwell.mentions.cohorts.stored import (
    Cohort,
    affirmed,
    check_least,
    part_of,
    read_cohort,
    recorded,
    showable,
)
from peerwell.stats.small_counts import FEWEST, HIDDEN

_LONGEST_WINDOW = 36_500
_DRAWN = 20
_ENDS = ("low", "high")
_SHARES = ("before", "after", "change", "comparison_change", "difference")


def before_and_after(
    cohort: Location,
    *,
    window: int = 180,
    compare: bool = True,
    use: str | None = None,
    least_authors: int = FEWEST,
) -> Exhibits:
    """The table and figure `change`: a row for each concept, the surest change first.

    `window` is the days on each side of the index date. Without `compare`, or a comparison group,
    members are compared only with themselves.
    """
    check_least(least_authors)
    if not 1 <= window <= _LONGEST_WINDOW:
        raise InputError(f"The window is 1 to {_LONGEST_WINDOW:,} days.")
    found = read_cohort(cohort)
    options = {"window": window, "compare": compare, "use": use, "least_authors": least_authors}
    compare = compare and bool(found.manifest["matches"])
    posts = observed(found, window, compare)
    table = changes(posts, compare, least_authors, use)
    title = "Change in the share of posts that name a concept"
    figure = "difference" if compare else "change"
    method = (
        f"Means over authors, for the {window} days on each side of the index date, without the "
        f"disclosing posts or negated mentions. The 95% interval is of the {figure}, and q allows "
        "for the number of concepts."
    )
    ends = f"{figure}_low", f"{figure}_high"
    formats = dict.fromkeys(_SHARES + ends, "+z.1%") | {"before": ".1%", "after": ".1%", "q": ".2g"}
    tables = {"change": Table(title, table, method, formats, HIDDEN)}
    axis = f"Change{' against the comparison group' * compare} (95% interval)"
    top = table.head(_DRAWN)
    drawn = intervals(title, top, "concept", figure, *ends, axis=axis, format="+.0%", reference=0)
    notes = _notes(found, posts, window, compare, least_authors)
    if table.is_empty():
        notes.append("No concept is named by enough of them to be shown. Try a longer window.")
    figures = {"change": drawn} if len(top) else {}
    return Exhibits(title, tables, figures, notes, recorded("before_and_after", found, options))


def observed(cohort: Cohort, window: int, compare: bool) -> pl.DataFrame:
    """The posts that count, each with its `member`, and its `weight` in that member's figures.

    Where the archive's start or end cuts one window, the other is cut to the same length. Every
    disclosing post is left out, not the first alone: there can be none before the first, so
    whatever tends to be named with a disclosure would seem to rise.
    """
    first, last = (date.fromisoformat(cohort.manifest[end]) for end in ("first_day", "last_day"))
    index = pl.col("index_date")
    reach = pl.min_horizontal(
        window, (index - first).dt.total_days(), (last - index).dt.total_days()
    )
    sides = [cohort.members.with_columns(member="author"), *[cohort.comparison] * compare]
    authors = pl.concat(side.select("author", "member", reach=reach) for side in sides)
    posts = (
        cohort.posts.filter(pl.col("period") != "index", ~pl.col("discloses"))
        .select("id", "author", "role", "day", "period", "concepts")
        .join(authors.lazy(), "author")
        .filter(pl.col("day").abs() <= pl.col("reach"))
        .collect()
        .filter(pl.col("period").n_unique().over("author") == 2)
        .filter(pl.col("role").n_unique().over("member") == len(sides))
    )
    fellows = pl.col("author").n_unique().over("member", "role")
    return posts.with_columns(weight=1 / fellows / pl.len().over("author", "period"))


def changes(posts: pl.DataFrame, compare: bool, least: int, use: str | None = None) -> pl.DataFrame:
    size = posts["member"].n_unique()
    said = affirmed(posts.lazy(), "author", "member", "role", "period", "weight", use=use).collect()
    ours, later = pl.col("role") == "member", pl.col("period") == "after"
    cells = {"before": ours & ~later, "after": ours & later}
    cells |= {"their_before": ~ours & ~later, "their_after": ~ours & later}
    naming = said.group_by("id", "name", "kind").agg(
        pl.col("author").filter(who).n_unique().cast(pl.Int64).alias(f"n_{name}")
        for name, who in (cells | {"members": ours, "matches": ~ours}).items()
    )
    each = said.group_by("id", "member").agg(
        pl.col("weight").filter(who).sum().alias(name) for name, who in cells.items()
    )
    each = each.with_columns(
        change=pl.col("after") - pl.col("before"),
        comparison_change=pl.col("their_after") - pl.col("their_before"),
    ).with_columns(difference=pl.col("change") - pl.col("comparison_change"))
    # Those who never name a concept have no row for it, and count as 0.
    means = each.group_by("id").agg(
        pl.col(_SHARES).sum() / size, square=(pl.col("difference") ** 2).sum() / size
    )
    table = naming.join(means, "id").filter(pl.col("n_members") >= max(least, 2))
    table = _tested(table, size).sort("p", "name", "id")

    # The difference gives either change from the other, and a change either level from the other.
    apart = showable(least, pl.col("n_matches"))
    before, after, members = pl.col("n_before"), pl.col("n_after"), pl.col("n_members")
    levels = apart & showable(least, before, after)
    return table.select(
        pl.col("name").alias("concept"),
        "kind",
        pl.when(showable(least, size - members)).then(members).alias("members"),
        *(pl.when(levels).then(name) for name in ("before", "after")),
        *(pl.when(apart).then(name) for name in ("change", "comparison_change")),
        "difference",
        *(pl.col(end).alias(f"{'difference' if compare else 'change'}_{end}") for end in _ENDS),
        "q",
    ).drop(["comparison_change", "difference"] * (not compare))


def _tested(table: pl.DataFrame, size: int) -> pl.DataFrame:
    """Student's t over the members. Where all of them changed alike, the sign test."""
    mean, square = table["difference"].to_numpy(), table["square"].to_numpy()
    freedom = max(size - 1, 1)
    error = np.sqrt((square - mean**2).clip(0) / freedom)
    varies = error > 1e-7
    alike = np.where(np.abs(mean) > 1e-9, 0.5**freedom, 1)
    p = np.where(varies, 2 * stdtr(freedom, -np.abs(mean) / np.where(varies, error, 1)), alike)
    margin = stdtrit(freedom, 0.975) * error
    q = false_discovery_control(p) if len(p) else p
    return table.with_columns(low=mean - margin, high=mean + margin, p=p, q=q)


def _notes(
    cohort: Cohort, posts: pl.DataFrame, window: int, compare: bool, least: int
) -> list[str]:
    size, cut = (
        rows["member"].n_unique() for rows in (posts, posts.filter(pl.col("reach") < window))
    )
    whole = len(cohort.members)
    counted = part_of(size, whole, least)
    notes = [f"Members who posted in both windows{', as did a match' * compare}: {counted}."]
    if cut and size >= least:
        notes.append(
            f"For {part_of(cut, size, least)} of them the archive's start or end cuts a window, so "
            "both are that much shorter."
        )
    if not compare:
        notes.append("With no comparison group, a trend among all authors shows as a change too.")
    return notes
