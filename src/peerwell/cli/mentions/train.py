"""The `mentions train` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, progress_bar, say, show_json, show_table
from peerwell.cli.files import check_destination
from peerwell.cli.mentions.labels import Learner, RecipeName, Resolution, Table, read_labels
from peerwell.cli.options import Columns, Encoding, Overwrite, Project, Sheet

if TYPE_CHECKING:
    from peerwell.mentions.training import TrainingReport


def train(
    ctx: typer.Context,
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    table: Table = None,
    project: Project = None,
    resolution: Resolution = "tie-break",
    recipe: RecipeName = "fast",
    classifier: Learner = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Do not start from the shipped model.")
    ] = False,
    columns: Columns = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train a detector on your own labels. It is measured beside the shipped one."""
    from peerwell.mentions import training

    chosen = training.Recipe(recipe, classifier, from_shipped=not from_scratch)
    check_destination(out, overwrite)
    corpus = read_labels(ctx, table, project, resolution)
    with progress_bar() as progress:
        detector, report = training.train(corpus, chosen, progress)
    detector.save(out)
    (show_json if as_json else _show)(report)
    say(f"Saved {out}. Use it with `peerwell mentions scan --model {out}`.")


def _show(report: "TrainingReport") -> None:
    print(f"Learnt from {report.posts:,} posts, of which {report.personal:,} are personal.")
    print(f"Measured on {report.measured:,}, each held out in turn.")
    if not report.at_random:
        print("Many were picked for a model's doubt, so these figures understate that model.")
    show_table(
        ["model", "AUPRC (95%)", "precision at recall 0.4", "Brier score (lower is better)"],
        [(row.model, row.auprc, row.precision, row.brier) for row in report.figures],
    )
    print(f"Gain in AUPRC over the shipped model: {report.gain}")
    print("The comparison holds only for posts that the shipped model did not learn from.")
    show_table(
        ["most informative feature", "speaks", "weight"],
        [(name, "for" if w > 0 else "against", f"{w:+.2f}") for name, w in report.features],
    )
