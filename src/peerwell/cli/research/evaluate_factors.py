"""The `evaluate factors` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, progress_bar, show_json, show_table

if TYPE_CHECKING:
    from peerwell.research.factors.evaluation import SplitReport
    from peerwell.stats.metrics import Estimate


def evaluate_factors(
    ctx: typer.Context,
    models: Annotated[
        str,
        typer.Option(
            help="With commas: pmf, cpmf, pcpmf, each also after bayesian-, and mixture.",
            show_default="all",
        ),
    ] = "",
    encodings: Annotated[str, typer.Option(help="With commas: N, B, T, L (slow).")] = "B,T",
    split: Annotated[str, typer.Option(help="random, time, or both with a comma.")] = "random,time",
    rank: Annotated[int, typer.Option(help="Columns for each relation.")] = 10,
    as_json: Json = False,
) -> None:
    """Measure the factor models beside popularity. The measures are MR30 and RMSE."""
    chosen = _names(models.lower()), _names(encodings.upper()), _names(split.lower())
    with progress_bar() as progress:
        reports = open_community(ctx).evaluate.factors(*chosen, rank, progress)
    if as_json:
        show_json(reports)
    else:
        for report in reports:
            _show(report)


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))


def _show(report: "SplitReport") -> None:
    print(f"The {report.split} split", *report.missing, sep="\n")
    if not report.rows:
        return
    pairs = ", ".join(f"{count:,} {name}" for name, count in report.test_pairs.items())
    print(f"Test pairs: {pairs}.")
    for encoding, tuned in report.tuned.items():
        print(f"{encoding}: zeros weigh {tuned['zero_weight']}, penalty {tuned['penalty']}.")
    print("MR30 with 95% intervals. Lower is better: chance is 16, or 21 for a symmetric task.")
    tasks = list(report.rows[-1].mr30)
    show_table(
        ["model", "encoding", *tasks, "most ties"],
        (
            [
                row.model,
                row.encoding,
                *(_cell(row.mr30.get(task), 1) for task in tasks),
                f"{max(row.tie_share.values()):.0%}",
            ]
            for row in report.rows
        ),
    )
    print("RMSE, on each encoding's own scale.")
    show_table(
        ["model", "encoding", *report.test_pairs],
        (
            [row.model, row.encoding, *(_cell(error, 3) for error in row.rmse.values())]
            for row in report.rows
            if row.rmse
        ),
    )


def _cell(figure: "Estimate | None", digits: int) -> str:
    if figure is None:
        return ""
    return f"{figure.value:.{digits}f} ±{(figure.high - figure.low) / 2:.{digits}f}"
