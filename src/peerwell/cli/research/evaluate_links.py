"""The evaluate links command."""

from dataclasses import asdict, astuple, fields
from datetime import datetime
from math import isnan
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerwell.cli.console import Json, open_community, progress_bar, say, show_json, show_table

if TYPE_CHECKING:
    from peerwell.research.links.study import LinkReport, Result
    from peerwell.stats.metrics import Estimate


def evaluate_links(
    ctx: typer.Context,
    weeks: Annotated[int, typer.Option(help="How many of the latest weeks to predict.")] = 12,
    training_weeks: Annotated[int, typer.Option(help="How many weeks each fit learns from.")] = 4,
    classifiers: Annotated[
        list[str] | None,
        typer.Option("--classifier", help="forest, logistic, adaboost or network. Default: all."),
    ] = None,
    ks: Annotated[
        list[int] | None, typer.Option("-k", help="How many pairs to rank. Default: 10 and 20.")
    ] = None,
    members: Annotated[int, typer.Option(help="Pair this many of each week's busiest.")] = 300,
    until: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Predict weeks before this date.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Predict each week's new ties between members. Each channel gives one network."""
    from peerwell.research.links.study import LinkStudy

    study = LinkStudy(
        weeks,
        training_weeks,
        tuple(dict.fromkeys(classifiers or LinkStudy.classifiers)),
        tuple(ks or LinkStudy.ks),
        members,
        until.date() if until else None,
    )
    with progress_bar() as progress:
        report = open_community(ctx).evaluate.links(progress, **asdict(study)).result
    if as_json:
        show_json(asdict(report, dict_factory=_with_named_bounds))
    else:
        _show(report)
    for notice in report.notices:
        say(notice)


def _with_named_bounds(items: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: {metric: estimate._asdict() for metric, estimate in value.items()}
        if name in ("metrics", "activity")
        else value
        for name, value in items
    }


def _show(report: "LinkReport") -> None:
    print(
        f"Weeks predicted: {len(report.weeks)}, starting {report.weeks[0]} to {report.weeks[-1]}. "
        f"{report.new_ties:,} of {report.pairs:,} pairs tied. Brackets hold 95% intervals.\n"
    )
    print("Networks")
    names = [field.name.replace("_", " ") for field in fields(report.networks["merged"])]
    columns = [map(_number, astuple(network)) for network in report.networks.values()]
    show_table(["", *report.networks], zip(names, *columns, strict=True))
    print("Baseline: the product of two members' activity")
    show_table(list(report.activity), [list(map(_interval, report.activity.values()))])
    _show_results("Single and merged networks against stacked", report.channels)
    _show_results("Further features", report.extras)
    _show_results("Differences, week by week", report.differences)


def _show_results(title: str, results: "list[Result]") -> None:
    metrics = list(results[0].metrics)
    rows = [
        [
            result.classifier,
            f"{result.features} less {result.against}" if result.against else result.features,
            *(_interval(result.metrics.get(name)) for name in metrics),
        ]
        for result in sorted(results, key=lambda result: result.classifier)
    ]
    print(title)
    show_table(["classifier", "features", *metrics], rows)


def _interval(estimate: "Estimate | None") -> str:
    if estimate is None:
        return ""
    return _number(estimate.value) if isnan(estimate.low) else str(estimate)


def _number(value: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return "undefined" if isnan(value) else f"{value:.3f}"
