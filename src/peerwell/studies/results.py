"""The tables and figures of each evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import polars as pl

from peerwell.exhibits import Exhibited, Exhibits, Figure, Manifest, Table, intervals
from peerwell.frames import records_frame

if TYPE_CHECKING:
    from peerwell.recommend.ranking.evaluation import TaskResult
    from peerwell.research.dialects.evaluation import TopicReport
    from peerwell.research.factors.evaluation import SplitReport
    from peerwell.research.links.study import LinkReport, Result
    from peerwell.search.evaluation import RankerResult
    from peerwell.vitality.evaluation import Backtest

_BRACKETS = "Brackets hold 95% intervals."


@dataclass(frozen=True)
class Evaluation(Exhibited):
    """`result` is what the command's --json prints."""

    result: Any
    _describe: Callable[[Any], Exhibits] = field(repr=False)
    manifest: Manifest = field(repr=False)

    def exhibits(self) -> Exhibits:
        return replace(self._describe(self.result), manifest=self.manifest)


class Evaluations(list[Any], Exhibited):
    """A list of results, one for each task, split or ranker."""

    def __init__(
        self, results: Sequence[Any], describe: Callable[[Any], Exhibits], manifest: Manifest
    ) -> None:
        super().__init__(results)
        self._describe, self.manifest = describe, manifest

    def exhibits(self) -> Exhibits:
        return replace(self._describe(self), manifest=self.manifest)


def of_recommenders(found: "list[TaskResult]") -> Exhibits:
    tables, figures = dict[str, Table](), dict[str, Figure]()
    for task in (it for it in found if it.rows):
        frame, title = records_frame(task.rows), f"Suggested {task.task}"
        note = f"{task.questions:,} cases. The gain is over the forum's better list. {_BRACKETS}"
        tables[task.task] = Table(title, frame, note, {"spread": ".0%", "hit_rate": ".0%"})
        figures[task.task] = _dots(title, frame, "method", "ndcg", "nDCG@10")
    notes = [f"{it.task.capitalize()}: {it.note}" for it in found if it.note]
    return Exhibits("Suggestions, replayed", tables, figures, notes)


def of_links(found: "LinkReport") -> Exhibits:
    networks = records_frame(list(found.networks.values()))
    baseline = _unprefixed(records_frame([replace(found.channels[0], metrics=found.activity)]))
    baseline = baseline.with_columns(features=pl.lit("activity"), classifier=pl.lit("baseline"))
    tables = {
        "networks": Table(
            "Networks", networks.insert_column(0, pl.Series("network", list(found.networks)))
        ),
        "channels": _links("Single and merged networks against stacked", found.channels, baseline),
        "extras": _links("Further features", found.extras, baseline),
        "differences": _links("Differences, week by week", found.differences),
    }
    metric = next(name for name in found.activity if name.startswith("nDCG"))
    figures = {
        name: _dots(
            tables[name].title, tables[name].frame, "features", metric, metric, "classifier"
        )
        for name in ("channels", "extras")
    }
    summary = (
        f"Weeks predicted: {len(found.weeks)}, starting {found.weeks[0]} to {found.weeks[-1]}. "
        f"{found.new_ties:,} of {found.pairs:,} pairs tied."
    )
    return Exhibits("Link prediction", tables, figures, [summary, *found.notices])


def _links(title: str, rows: "list[Result]", *more: pl.DataFrame) -> Table:
    frame = pl.concat([_unprefixed(records_frame(rows)), *more], how="diagonal_relaxed")
    return Table(title, frame.drop("against") if more else frame, _BRACKETS)


def _unprefixed(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.rename(lambda name: name.removeprefix("metrics_"))


def of_factors(found: "list[SplitReport]") -> Exhibits:
    tables, figures = {}, {}
    for split in (it for it in found if it.rows):
        name, frame = split.split, records_frame(split.rows)
        pairs = ", ".join(f"{count:,} {kind}" for kind, count in split.test_pairs.items())
        note = f"Lower is better: chance is 16, or 21 for a symmetric task. Test pairs: {pairs}."
        ranks, errors = (_measure(frame, prefix) for prefix in ("mr30_", "rmse_"))
        formats = dict.fromkeys(ranks.columns[2:], ".1f")
        tables[f"{name}-mr30"] = Table(f"MR30, {name} split", ranks, f"{note} {_BRACKETS}", formats)
        errors = errors.filter(pl.col("encoding") != "")
        tables[f"{name}-rmse"] = Table(f"RMSE, {name} split", errors, "On each encoding's scale.")
        for task in split.rows[-1].mr30:
            title, rows = f"The {task} task, {name} split", ranks.drop_nulls(task)
            rows = rows.with_columns(pl.col("encoding").replace("", "baseline"))
            axis = "MR30, lower is better"
            figures[f"{name}-{task}"] = _dots(title, rows, "model", task, axis, "encoding")
    notes = [f"{it.split.capitalize()} split: {line}" for it in found for line in it.missing]
    return Exhibits("Collective factorisation", tables, figures, notes)


def _measure(frame: pl.DataFrame, prefix: str) -> pl.DataFrame:
    columns = {name.removeprefix(prefix): name for name in frame.columns if name.startswith(prefix)}
    return frame.select("model", "encoding", **columns)


def of_backtest(found: "Backtest") -> Exhibits:
    frame, title = records_frame(found.methods), "Four-week forecasts"
    note = f"The gain is the share of a rule's deviance that Peerwell saves. {_BRACKETS}"
    notes = [
        f"Forecasts: {found.cases:,}. Groups: {found.groups:,}. Dates: {found.origins}.",
        f"The 80% intervals held {found.coverage} of the outcomes, or "
        f"{found.randomised_coverage} allowing for whole numbers.",
    ]
    figure = _dots(title, frame, "method", "deviance", "Poisson deviance, lower is better")
    table = Table(title, frame, note, {"deviance": ".2f", "gain": ".0%"})
    return Exhibits("Backtest of the forecast", {"methods": table}, {"methods": figure}, notes)


def of_topics(found: "TopicReport") -> Exhibits:
    frame, title = records_frame(found.models), "Held-out texts"
    note = f"RMSE is of technicality, and divergence is KL from {found.lay_collection}. {_BRACKETS}"
    tables = {"models": Table(title, frame, note, {"perplexity": ".0f"})}
    figures = {"models": _dots(title, frame, "model", "perplexity", "Perplexity, lower is better")}
    if found.retrieval:
        frame, title = records_frame(found.retrieval), "Topic models as rankers"
        tables["retrieval"] = Table(title, frame, _BRACKETS)
        figures["retrieval"] = _dots(title, frame, "ranker", "ndcg", "nDCG@5")
    sizes = f"{found.topics} topics, {found.trained:,} texts learnt, {found.tested:,} held out."
    return Exhibits("Topic models", tables, figures, [sizes])


def of_search(found: "list[RankerResult]") -> Exhibits:
    frame, title = records_frame(found).drop("p95_ms"), "Rankers"  # a time is never the same twice
    table = Table(title, frame, f"The gain is over BM25. {_BRACKETS}")
    figure = _dots(title, frame, "ranker", "ndcg", "nDCG@10")
    return Exhibits("Search", {"rankers": table}, {"rankers": figure})


def _dots(
    title: str, frame: pl.DataFrame, label: str, value: str, axis: str, by: str | None = None
) -> Figure:
    return intervals(title, frame, label, value, by=by, axis=f"{axis} (95% interval)")
