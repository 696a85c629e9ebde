"""The `evaluate topics` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli import options
from peerwell.cli.console import Json, open_community, progress_bar, show_json, show_table
from peerwell.cli.research.topics import Number, Vocabulary

if TYPE_CHECKING:
    from peerwell.research.dialects.evaluation import TopicReport


def evaluate_topics(
    ctx: typer.Context,
    judged: Annotated[
        Path | None,
        typer.Option(help="A folder with corpus.jsonl, queries.jsonl and qrels.tsv, for nDCG@5."),
    ] = None,
    topics: Number = None,
    vocabulary: Vocabulary = "turns",
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    as_json: Json = False,
) -> None:
    """Measure the topic models beside LDA, on held-out texts. The workspace is not changed."""
    reading = options.read_options(ctx)
    evaluate = open_community(ctx).evaluate
    with progress_bar() as progress:
        report = evaluate.topics(judged, topics, vocabulary, progress, **reading).result
    (show_json if as_json else _show)(report)


def _show(report: "TopicReport") -> None:
    print(f"{report.topics} topics, {report.trained:,} texts learnt, {report.tested:,} held out.")
    show_table(
        ["model", "perplexity (95%)", "technicality RMSE (95%)"],
        [
            (row.model, "{:.0f} ({:.0f} to {:.0f})".format(*row.perplexity), row.rmse or "")
            for row in report.models
        ],
    )
    if others := list(report.models[0].divergence):
        show_table(
            [f"KL from {report.lay_collection}", *others],
            [(r.model, *(f"{kl:.2f}" for kl in r.divergence.values())) for r in report.models],
        )
    if report.retrieval:
        show_table(
            ["ranker", "nDCG@5 (95%)", "beside", "gain (95%)"],
            [(row.ranker, row.ndcg, row.baseline, row.gain) for row in report.retrieval],
        )
