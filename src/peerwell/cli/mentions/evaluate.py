"""The `evaluate mentions` command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import (
    Json,
    open_community,
    printable,
    progress_bar,
    say,
    show_json,
    show_table,
)
from peerwell.cli.files import check_destination, write_text
from peerwell.cli.mentions import labels
from peerwell.cli.options import Columns, Encoding, Overwrite, Project, Sheet, read_options
from peerwell.errors import InputError

if TYPE_CHECKING:
    from peerwell.research.carry_over.conflicts import Conflicts
    from peerwell.research.carry_over.designs import Evaluation
    from peerwell.research.carry_over.mixtures import Mixtures
    from peerwell.research.carry_over.study import CarryOver


def evaluate_mentions(
    ctx: typer.Context,
    table: labels.Table = None,
    project: Project = None,
    answers: Annotated[
        list[str] | None, typer.Option(help="A labeller's column. Give two, or three, in order.")
    ] = None,
    resolution: labels.Resolution = "tie-break",
    learn_from: Annotated[
        list[str] | None, typer.Option(help="An issue to mix and learn from. Give two to six.")
    ] = None,
    recipe: labels.RecipeName = "fast",
    classifier: labels.Learner = None,
    splits: Annotated[int, typer.Option(min=3, max=1000)] = 30,
    per_issue: Annotated[int, typer.Option(min=20, help="The most posts to use of each.")] = 1000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    charts: Annotated[Path | None, typer.Option(help="Draw the curves in this HTML file.")] = None,
    out: Annotated[Path | None, typer.Option(help="Save tables and figures here.")] = None,
    columns: Columns = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Measure how a detector carries over to other health issues. It is trained afresh."""
    from peerwell.research.carry_over import study

    if bool(table) == bool(project):
        raise InputError("Give either a table of labels or --project.")
    if charts:
        check_destination(charts, overwrite)
    with progress_bar() as progress:
        found = study.evaluate_mentions(
            table or open_community(ctx),
            project=project,
            answers=answers or (),
            resolution=resolution,
            learn_from=learn_from or (),
            recipe=recipe,
            classifier=classifier,
            splits=splits,
            per_issue=per_issue,
            seed=seed,
            progress=progress,
            **read_options(ctx),
        )
    for note in found.notes:
        say(note)
    (show_json if as_json else _show)(found)
    if charts:
        write_text(charts, _charts(found))
    if out:
        found.save(out)


def _show(found: "CarryOver") -> None:
    _show_designs(found)
    if found.mixtures:
        _show_mixtures(found.mixtures)
    if found.conflicts:
        _show_conflicts(found.conflicts)


def _show_designs(found: "Evaluation") -> None:
    print(
        f"{found.splits} splits. Each model but HOC-N+ learns from {found.training_size:,} posts."
    )
    print("HOC: the tested issue is among those learnt from. HEC: it is not.")
    show_table(
        ["tested on", "guessing", "design", "trained on", "AUPRC (SD)", "beside HOC-1 (95%)", "p"],
        [
            (
                row.tested_on,
                f"{found.base_rates[row.tested_on]:.3f}",
                row.design,
                row.trained_on,
                f"{row.auprc.value:.3f} ({row.deviation:.3f})",
                row.gain or "",
                f"{row.p:.2g} ({row.test})" if row.test else "",
            )
            for row in found.results
        ],
    )
    print(
        "The splits overlap, so the paper's t and KS tests overstate. The intervals allow for it."
    )
    show_table(
        ["precision at recall", *(f"{recall:.1f}" for recall in found.recalls[1::2])],
        [(name, *(f"{p:.2f}" for p in curve[1::2])) for name, curve in found.precisions.items()],
    )
    show_table(["posts learnt from", "HOC-N AUPRC (95%)"], found.learning_curve.items())


def _show_mixtures(found: "Mixtures") -> None:
    from peerwell.research.carry_over.showing import mixtures_note

    print(printable(mixtures_note(found)))
    show_table(
        ["trained on", "AUPRC (95%)", "SD", "gain (95%)"],
        [
            (it.trained_on, it.auprc, f"{it.deviation:.3f}", it.gain or "")
            for it in (*found.each, *found.means)
        ],
    )


def _show_conflicts(found: "Conflicts") -> None:
    from peerwell.research.carry_over.showing import conflicts_note

    print(printable(conflicts_note(found)))
    show_table(
        ["labels", "posts", "guessing", "AUPRC (95%)", "SD", "precision at recall 0.4 (95%)"],
        [
            (
                it.resolution,
                it.posts,
                f"{it.guessing:.3f}",
                it.auprc,
                f"{it.deviation:.3f}",
                it.precision,
            )
            for it in found.sets
        ],
    )


def _charts(found: "CarryOver") -> str:
    from peerwell.web.offline import offline_page

    whole = found.exhibits()
    charts = [{"title": it.title, **json.loads(it.to_json())} for it in whole.figures.values()]
    return offline_page("research/chart_file.html", title=whole.title, charts=charts)
