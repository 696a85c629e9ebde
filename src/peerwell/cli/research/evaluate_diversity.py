"""The `evaluate diversity` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, progress_bar, show_json, show_table

if TYPE_CHECKING:
    from peerwell.research.diversity.study import Comparison, DiversityStudy

_SHARES = "overlap", "stayed", "steered"


def evaluate_diversity(
    ctx: typer.Context,
    policies: Annotated[
        list[str] | None,
        typer.Option("--policy", help="Such as popular, random or default. All unless given."),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs of each policy.")] = 10,
    length: Annotated[int, typer.Option(help="Groups in a list.")] = 5,
    pull: Annotated[float, typer.Option(help="How many times as fast these are joined.")] = 10,
    blind: Annotated[float, typer.Option(help="The share of joins that take any listed.")] = 0,
    added: Annotated[float, typer.Option(help="The share of a list's joins that are extra.")] = 0,
    out: Annotated[Path | None, typer.Option(help="Save tables and figures here.")] = None,
    as_json: Json = False,
) -> None:
    """Simulate what suggestions do to the number of living groups, and to their diversity."""
    assumed = {"length": length, "pull": pull, "blind": blind, "added": added}
    with progress_bar() as progress:
        study = open_community(ctx).simulate_suggestions(policies or (), seeds, progress, **assumed)
    (show_json if as_json else _show)(study)
    if out:
        study.save(out)


def _show(study: "DiversityStudy") -> None:
    print("\n".join(study.notes))
    measures = list(study.levels[0].figures)
    real = [f"{value:.{_digits(name)}f}" for name, value in study.real.items()]
    show_table(["policy", *measures], [["(really)", *real], *map(_row, study.levels)])
    if study.changes:
        show_table(["difference", *measures], map(_row, study.changes))


def _row(comparison: "Comparison") -> list[str]:
    policy, beside, figures = comparison
    sign = "+" if beside else ""
    return [
        f"{policy} less {beside}" if beside else policy,
        *(
            f"{value:{sign}.{_digits(name)}f} ±{high - value:.{_digits(name)}f}"
            for name, (value, _, high) in figures.items()
        ),
    ]


def _digits(measure: str) -> int:
    return 3 if measure in _SHARES else 1
