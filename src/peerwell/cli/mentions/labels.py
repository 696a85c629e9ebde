"""The labels, and the recipe, that the commands for mentions are given."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import open_community, say
from peerwell.cli.options import read_options
from peerwell.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from peerwell.mentions.corpus import Corpus

Table = Annotated[
    Path | None, typer.Argument(help="A table with text and label, and perhaps issue and subject.")
]
Resolution = Annotated[
    str, typer.Option(help="tie-break, gold, conflict-as-positive or conflict-as-negative.")
]
RecipeName = Annotated[str, typer.Option("--recipe", metavar="fast|accurate|paper")]
Learner = Annotated[
    str | None, typer.Option(metavar="bayes|logistic|svm", help="For the paper's model.")
]


def project_labels(ctx: typer.Context, project: str, resolution: str) -> "pl.DataFrame":
    from peerwell.labelling.schemes import MENTIONS

    labelling = open_community(ctx).labelling
    if labelling.scheme(project) != MENTIONS:
        raise InputError(f"{project} asks another question. Name a project of the mentions scheme.")
    return labelling.labelled(project, resolution)


def read_labels(
    ctx: typer.Context, table: Path | None, project: str | None, resolution: str
) -> "Corpus":
    from peerwell.mentions.corpus import project_corpus, read_corpus
    from peerwell.sources import ReadOptions

    if table and not project:
        corpus = read_corpus(table, ReadOptions(**read_options(ctx)))
    elif project and not table:
        corpus = project_corpus(project_labels(ctx, project, resolution))
    else:
        raise InputError("Give either a table of labels or --project.")
    if corpus.copies or corpus.unlabelled:
        say(f"Left out {corpus.copies:,} repeated and {corpus.unlabelled:,} unlabelled posts.")
    if corpus.withheld:
        say(f"Rows left out as not public: {corpus.withheld:,}.")
    return corpus
