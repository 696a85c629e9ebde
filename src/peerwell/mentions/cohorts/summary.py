"""Who is in a cohort, and how like them the comparison group is."""

import math

import numpy as np
import polars as pl

from peerwell.exhibits import Exhibits, Table, bars
from peerwell.files import Location
from peerwell.mentions.cohorts.matching import COVARIATES, RECENT, YEAR
from peerwell.mentions.cohorts.stored import Cohort, check_least, part_of, read_cohort, recorded
from peerwell.stats.small_counts import FEWEST, HIDDEN, written_count

_BALANCED = 0.1  # the customary limit of a standardised difference
_BALANCE = pl.Schema(
    {"measure": pl.String}
    | dict.fromkeys(("members", "comparison", "standardised_difference"), pl.Float64)
)


def cohort_summary(cohort: Location, *, least_authors: int = FEWEST) -> Exhibits:
    """The tables `authors` and `balance`, and the figure `balance`."""
    check_least(least_authors)
    found = read_cohort(cohort)
    title = f"Authors who disclosed {' or '.join(found.manifest['issues']) or 'any issue'}"
    tables = {"authors": Table("Authors", _counts(found, least_authors))}
    figures, notes = {}, []
    if found.manifest["matches"]:
        balance = _balance(found, least_authors)
        method = (
            f"Means of the members who have a match, and of their matches, who posted in the same "
            f"group within {RECENT} days before the index date. Words were not matched on."
        )
        formats = dict.fromkeys(balance.columns[1:], "z.2f")
        tables["balance"] = Table("Balance", balance, method, formats, HIDDEN)
        if len(shown := balance.drop_nulls()):
            figures["balance"] = bars("Balance", shown, "measure", "standardised_difference")
        notes = _warnings(found, shown)
    manifest = recorded("cohort_summary", found, {"least_authors": least_authors})
    return Exhibits(title, tables, figures, notes, manifest)


def _counts(cohort: Cohort, least: int) -> pl.DataFrame:
    """Each part is shown against the whole, and the parts' overlaps are not shown."""
    whole, others = len(cohort.members), len(cohort.comparison)
    posted = cohort.posts.filter(role="member").select("author", "period").unique().collect()
    parts = {
        "with posts before": len(posted.filter(period="before")),
        "with posts after": len(posted.filter(period="after")),
        "with a match": int((cohort.members["matches"] > 0).sum()),
    }
    rows = [("Members", written_count(whole, least))]
    for name, part in parts.items():
        rows.append((f"Members {name}", part_of(part, whole, least) if whole >= least else HIDDEN))
    # With every match found, their number is a multiple of that of the matched members.
    matched = parts["with a match"]
    telling = 0 < whole - matched < least and others == matched * cohort.manifest["matches"]
    count = HIDDEN if telling or whole < least else written_count(others, least)
    rows.append(("Comparison authors", count if others else "0"))
    return pl.DataFrame(rows, ["who", "authors"], orient="row")


def _balance(cohort: Cohort, least: int) -> pl.DataFrame:
    before = cohort.posts.filter(pl.col("period") == "before", pl.col("day") >= -YEAR)
    lengths = before.group_by("author").agg(words_a_post_before=pl.col("words").mean()).collect()
    members = cohort.members.filter(pl.col("matches") > 0).with_columns(member="author")
    sides = [side.join(lengths, "author", "left") for side in (members, cohort.comparison)]
    rows = []
    for name in (*COVARIATES, "words_a_post_before"):
        known = [side.drop_nulls(name) for side in sides]
        # A mean over hundreds tells of just a few, if all the others have none.
        telling = [int((side[name] > 0).sum()) for side in known]
        figures: tuple[float | None, ...] = (None, None, None)
        if min(map(len, known)) >= least and not any(0 < count < least for count in telling):
            (ours, our_spread), (theirs, their_spread) = (_moments(it, name) for it in known)
            spread = math.sqrt((our_spread + their_spread) / 2)
            level = 0.0 if ours == theirs else None
            figures = ours, theirs, (ours - theirs) / spread if spread else level
        rows.append((name.replace("_", " "), *figures))
    return pl.DataFrame(rows, _BALANCE, orient="row")


def _moments(side: pl.DataFrame, name: str) -> tuple[float, float]:
    """Mean and variance. A member's matches weigh one together."""
    values, weights = side.select(name, weight=1 / pl.len().over("member")).to_numpy().T
    mean = float(np.average(values, weights=weights))
    return mean, float(np.average((values - mean) ** 2, weights=weights))


def _warnings(cohort: Cohort, balance: pl.DataFrame) -> list[str]:
    notes = []
    if apart := balance.filter(pl.col("standardised_difference").abs() > _BALANCED).rows():
        names = ", ".join(name for name, *_ in apart)
        notes.append(f"The groups differ by over {_BALANCED} standard deviations in: {names}.")
    if (share := cohort.manifest["pool_share"]) < 1:
        notes.append(
            f"Matches were sought among {share:.2%} of the other authors. A larger pool finds more."
        )
    return notes
