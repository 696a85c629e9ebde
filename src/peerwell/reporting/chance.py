"""How easily chance alone could make two periods differ as much as they do: two-sided p-values.

One member or one long thread can account for many posts, so rows are not independent. Each test
sums its rows by member, or by thread, and takes the variance from those sums.
"""

import math

import polars as pl

FALSE_CLAIMS = 0.05


def of_counts(now: pl.DataFrame, before: pl.DataFrame, ratio: float) -> float:
    """`ratio` is the length of the later period over that of the earlier."""
    rows = pl.concat([now.with_columns(pull=1.0), before.with_columns(pull=-float(ratio))])
    return max(_summed_by(rows, unit) for unit in ("member", "thread") if unit in rows.columns)


def of_shares(now: pl.DataFrame, before: pl.DataFrame) -> float:
    """Of rows whose `met` is true. Fisher's exact test guards the small samples."""
    from scipy.stats import fisher_exact

    if not (now.height and before.height):
        return 1.0
    table = [[it["met"].sum(), (~it["met"]).sum()] for it in (now, before)]
    excess = pl.col("met").cast(pl.Float64) - pl.concat([now, before])["met"].mean()
    rows = pl.concat(
        it.with_columns(pull=sign * excess / it.height) for it, sign in ((now, 1), (before, -1))
    )
    return max(float(fisher_exact(table).pvalue), _summed_by(rows, "member"))


def _summed_by(rows: pl.DataFrame, unit: str) -> float:
    known = rows.drop_nulls(unit).group_by(unit).agg(pl.sum("pull"))["pull"]
    pulls = pl.concat([known, rows.filter(pl.col(unit).is_null())["pull"]]).to_numpy()
    spread = math.sqrt(2 * float(pulls @ pulls))
    return math.erfc(abs(pulls.sum()) / spread) if spread > 1e-12 else 1.0
