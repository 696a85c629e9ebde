"""The experiments' tables and figures."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from peerwell.exhibits import Figure, Table, intervals, lines
from peerwell.mentions.measures import RECALLS
from peerwell.research.carry_over.conflicts import Conflicts
from peerwell.research.carry_over.designs import Evaluation
from peerwell.research.carry_over.mixtures import Mixtures

Parts = tuple[dict[str, Table], dict[str, Figure]]

_AUPRC, _GAIN = ("AUPRC", "low", "high"), ("gain", "gain_low", "gain_high")
_NO_GAIN = None, None, None


def designs(found: Evaluation) -> Parts:
    results = _frame(
        ["tested_on", "guessing", "design", "trained_on", *_AUPRC, "SD", *_GAIN, "test", "p"],
        (
            (it.tested_on, found.base_rates[it.tested_on], it.design, it.trained_on, *it.auprc,
             it.deviation, *(it.gain or _NO_GAIN), it.test, it.p)
            for it in found.results
        ),
    )  # fmt: skip
    guessing = [sum(found.base_rates.values()) / len(found.base_rates)] * len(RECALLS)
    curves = found.precisions | {"guessing": guessing}
    learning = _frame(["posts", *_AUPRC], ((n, *it) for n, it in found.learning_curve.items()))
    note = (
        f"Each model but HOC-N+ learns from {found.training_size:,} posts. Gains and p are beside "
        "HOC-1. The splits overlap, so p overstates; the 95% intervals allow for it."
    )
    return {"designs": Table("The four designs", results, note)}, {
        "precision": _curves("Precision and recall, mean of the issues", curves),
        "learning": lines("Learning curve of HOC-N", learning, "posts", *_AUPRC),
    }


def mixtures(found: Mixtures) -> Parts:
    frame = _frame(
        ["issues", "trained_on", *_AUPRC, "SD", *_GAIN],
        (
            (it.issues, it.trained_on, *it.auprc, it.deviation, *(it.gain or _NO_GAIN))
            for it in (*found.each, *found.means)
        ),
    )
    title, note = "Mixtures of issues", mixtures_note(found)
    figure = intervals(title, frame.head(len(found.each)), "trained_on", *_AUPRC)
    return {"mixtures": Table(title, frame, note)}, {"mixtures": figure}


def mixtures_note(found: Mixtures) -> str:
    return (
        f"Each mixture has {found.training_size:,} posts, and is tested on {found.tested:,} about "
        f"{', '.join(found.tested_on)}, where guessing scores {found.guessing:.3f}. "
        "Gains are beside the mean of the single issues."
    )


def conflicts(found: Conflicts) -> Parts:
    precision = "precision_at_0.4", "precision_low", "precision_high"
    frame = _frame(
        ["labels", "posts", "guessing", *_AUPRC, "SD", *precision],
        (
            (it.resolution, it.posts, it.guessing, *it.auprc, it.deviation, *it.precision)
            for it in found.sets
        ),
    )
    learning = _frame(
        ["labels", "posts", *_AUPRC],
        ((it.resolution, n, *area) for it in found.sets for n, area in it.learning_curve.items()),
    )
    title, curves = (
        "Each way of settling conflicts",
        {it.resolution: it.precisions for it in found.sets},
    )
    return {"conflicts": Table(title, frame, conflicts_note(found))}, {
        "conflicts": _curves(title, curves),
        "conflicts-learning": lines(
            "Learning curves on each set", learning, "posts", *_AUPRC, by="labels"
        ),
    }


def conflicts_note(found: Conflicts) -> str:
    note = (
        f"The model learns from {found.training_size:,} agreed posts about "
        f"{', '.join(found.trained_on)}. Of the tested posts, {found.conflicts:,} are conflicts, "
        f"and a third answer settled {found.settled:,}."
    )
    if not found.settled:
        return note
    return (
        f"{note} It called {found.positive_by_labeller:.0%} of those personal, "
        f"and the model {found.positive_by_model:.0%}."
    )


def _curves(title: str, curves: dict[str, list[float]]) -> Figure:
    points = ((name, *at) for name in curves for at in zip(RECALLS, curves[name], strict=True))
    frame = _frame(["line", "recall", "precision"], points)
    return lines(title, frame, "recall", "precision", by="line")


def _frame(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), list(columns), orient="row", infer_schema_length=None)
