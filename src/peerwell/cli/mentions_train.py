"""The `mentions train` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, progress_bar, say, show_json, show_table
from peerwell.cli.options import Columns, Encoding, Sheet, read_options
from peerwell.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from peerwell.mentions.corpus import Corpus
    from peerwell.mentions.training import TrainingReport

Table = Annotated[
    Path | None, typer.Argument(help="A table with text and label, and perhaps issue and subject.")
]
Project = Annotated[str | None, typer.Option(help="A labelling project of the workspace.")]
Resolution = Annotated[
    str, typer.Option(help="tie-break, gold, conflict-as-positive or conflict-as-negative.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
RecipeName = Annotated[str, typer.Option("--recipe", metavar="fast|accurate|paper")]
Learner = Annotated[
    str | None, typer.Option(metavar="bayes|logistic|svm", help="For the paper's model.")
]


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
    """Train a detector on your own labels, and measure it beside the shipped one."""
    from peerwell.mentions import training

    chosen = training.Recipe(recipe, classifier, from_shipped=not from_scratch)
    check_destination(out, overwrite)
    corpus = read_labels(ctx, table, project, resolution, columns, encoding, sheet)
    with progress_bar() as progress:
        detector, report = training.train(corpus, chosen, progress)
    detector.save(out)
    (show_json if as_json else _show)(report)
    say(f"Saved {out}. Use it with `peerwell mentions scan --model {out}`.")


def check_destination(path: Path, overwrite: bool) -> None:
    """Before the work, so that none is lost."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or add --overwrite.")


def write_text(path: Path, text: str) -> None:
    try:
        path.write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def project_labels(ctx: typer.Context, project: str, resolution: str) -> "pl.DataFrame":
    from peerwell.labels.schemes import MENTIONS

    labelling = open_community(ctx).labelling
    if labelling.scheme(project) != MENTIONS:
        raise InputError(f"{project} asks another question. Name a project of the mentions scheme.")
    return labelling.labelled(project, resolution)


def read_labels(
    ctx: typer.Context,
    table: Path | None,
    project: str | None,
    resolution: str,
    columns: list[str] | None,
    encoding: str | None,
    sheet: str | None,
) -> "Corpus":
    from peerwell.mentions.corpus import project_corpus, read_corpus
    from peerwell.sources import ReadOptions

    if table and not project:
        options = ReadOptions(**read_options(columns, None, None, encoding, sheet, None))
        corpus = read_corpus(table, options)
    elif project and not table:
        corpus = project_corpus(project_labels(ctx, project, resolution))
    else:
        raise InputError("Give either a table of labels or --project.")
    if corpus.copies or corpus.unlabelled:
        say(f"Left out {corpus.copies:,} repeated and {corpus.unlabelled:,} unlabelled posts.")
    return corpus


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
