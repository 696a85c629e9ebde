"""The `evaluate vitality` command."""

import math
from typing import TYPE_CHECKING

import typer

from peerwell.cli.console import Json, open_community, show_json, show_table

if TYPE_CHECKING:
    from peerwell.stats.metrics import Estimate


def evaluate_vitality(ctx: typer.Context, as_json: Json = False) -> None:
    """Backtest each group's four-week forecast. Two simple rules stand beside it."""
    result = open_community(ctx).evaluate.vitality().result
    if as_json:
        show_json(result)
        return
    print(f"Forecasts: {result.cases:,}. Groups: {result.groups:,}. Dates: {result.origins}.")
    show_table(
        ["method", "Poisson deviance (95%)", "Peerwell's gain (95%)"],
        [
            (row.method, _written(row.deviance, ".2f"), _written(row.gain) if row.gain else "")
            for row in result.methods
        ],
    )
    print(f"The 80% intervals held {_written(result.coverage)} of the outcomes.")
    print(f"Allowing for whole numbers (randomised PIT): {_written(result.randomised_coverage)}.")


def _written(estimate: "Estimate", style: str = ".0%") -> str:
    value, low, high = (format(figure, style) for figure in estimate)
    return value if math.isnan(estimate.low) else f"{value} ({low} to {high})"
