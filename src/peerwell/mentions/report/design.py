"""Which labels may correct a rate, and how many posts each of them stands for.

Only a random sample of an issue shows how a detector errs on it. Posts picked for the detector's
doubt overstate its errors, and those that it learnt from understate them.
"""

import math

import numpy as np
import polars as pl

from peerwell.arrays import Floats
from peerwell.stats.correction import Evidence, weigh

LEAST_LABELS = 10
KINDS = ("personal", "own", "other")
LABELS = pl.Schema(
    {
        "id": pl.String(),
        "issue": pl.String(),
        "positive": pl.Boolean(),
        "whose": pl.String(),
        "at_random": pl.Boolean(),
    }
)

_VERDICT = 0.9  # the probability that stands for a bare verdict
_BY_CHANCE = 1e-5  # how often each check may take a random sample for another kind


def prepared(mentions: pl.DataFrame, labels: pl.DataFrame | None) -> pl.DataFrame:
    """A row for each post and issue, whose `true_` columns are null unless its label counts.

    The posts that the model learnt from are a stratum of their own. Any label counts there if all
    of them have one. Posts with no known author count as written by different people.
    """
    subject, learnt, positive = pl.col("subject"), pl.col("learnt"), pl.col("positive")
    absent = {
        "probability": pl.when(subject.is_null()).then(1 - _VERDICT).otherwise(_VERDICT),
        "learnt": pl.lit(False),
    }
    given = pl.DataFrame(schema=LABELS) if labels is None else labels.select(*LABELS)
    given = given.sort("at_random", descending=True, maintain_order=True)
    rows = (
        mentions.with_columns(pl.col("issue", "subject").cast(pl.String))
        .with_columns(**{name: value for name, value in absent.items() if name not in mentions})
        .join(
            given.unique(["id", "issue"], keep="first"),
            ["id", "issue"],
            "left",
            maintain_order="left",
        )
    )
    all_labelled = positive.is_not_null().all().over("issue", "learnt")
    truth = pl.when(pl.col("at_random") | (learnt & all_labelled)).then(positive).cast(pl.Float64)
    nobody = pl.col("author").fill_null("") == ""
    writer = pl.when(nobody).then("post " + pl.col("id")).otherwise("by " + pl.col("author"))
    # Where labellers differ on whose it is, the detector decides; failing that, half goes to each.
    own = (pl.coalesce("whose", subject) == "self").cast(pl.Float64).fill_null(0.5)
    return rows.select(
        "created_at",
        "issue",
        "probability",
        "learnt",
        author=writer.rank("dense").cast(pl.Int64),
        personal=subject.is_not_null(),
        own=subject.eq_missing("self"),
        other=subject.eq_missing("other"),
        whose_told=pl.col("whose").is_not_null(),
        true_personal=truth,
        true_own=truth * own,
        true_other=truth * (1 - own),
    ).with_columns(pl.col(KINDS).cast(pl.Float64))


def sampled(rows: pl.DataFrame) -> pl.DataFrame:
    """The random sample, without what the model learnt from."""
    return rows.filter(pl.col("true_personal").is_not_null(), ~pl.col("learnt"))


def tells_whose(rows: pl.DataFrame) -> bool:
    """Labels of 0 and 1 cannot correct whose condition it is."""
    told = rows.filter(true_personal=1)["whose_told"]
    return 2 * told.sum() >= len(told)


def looks_random(rows: pl.DataFrame) -> bool:
    """False if an issue's labelled posts are plainly unlike the rest, in score or in date."""
    rows = rows.filter(~pl.col("learnt"))
    dated = rows.drop_nulls("created_at").with_columns(pl.col("created_at").dt.epoch("s"))
    return _alike(rows, "probability") and _alike(dated, "created_at")


def _alike(rows: pl.DataFrame, column: str) -> bool:
    every, drawn = np.sort(rows[column]), np.sort(sampled(rows)[column])
    if not len(drawn):
        return True
    below, up_to = np.searchsorted(every, drawn), np.searchsorted(every, drawn, "right")
    furthest = max(
        (below / len(every) - np.searchsorted(drawn, drawn) / len(drawn)).max(),
        (np.searchsorted(drawn, drawn, "right") / len(drawn) - up_to / len(every)).max(),
    )
    # Dvoretzky, Kiefer and Wolfowitz's bound, and the chance of missing either end by so much.
    chance = 2 * math.exp(-2 * len(drawn) * furthest**2)
    at_an_end = min(up_to[-1] / len(every), 1 - below[0] / len(every)) ** len(drawn)
    return bool(min(chance, at_an_end) > _BY_CHANCE)


def evidence(rows: pl.DataFrame) -> dict[str, Evidence] | None:
    """For each of `KINDS`. None unless every issue among the rows has labels enough."""
    issues = rows.partition_by("issue")
    if not issues or any(len(sampled(issue)) < LEAST_LABELS for issue in issues):
        return None
    each = [_of_issue(issue) for issue in issues]
    return {kind: Evidence.joined([parts[kind] for parts in each]) for kind in KINDS}


def _of_issue(rows: pl.DataFrame) -> dict[str, Evidence]:
    truth, learnt = column(rows, "true_personal"), rows["learnt"].to_numpy()
    strata = (learnt & ~np.isnan(truth[learnt]).all()).astype(np.int64)
    whole = weigh(column(rows, "probability"), truth, rows["author"].to_numpy(), strata)
    # Of the true mentions with each verdict, the share that are the writer's own.
    own = pl.col("true_own").sum() + 0.5 + 0.4 * (pl.col("own") - pl.col("other"))
    share = (own / (pl.col("true_personal").sum() + 1)).over("own", "other")
    expected, true = column(rows.select(share=share), "share"), column(rows, "true_own")
    return {
        "personal": whole,
        "own": whole.part(expected, true),
        "other": whole.part(1 - expected, 1 - true),
    }


def column(rows: pl.DataFrame, name: str) -> Floats:
    return np.asarray(rows[name], np.float64)
