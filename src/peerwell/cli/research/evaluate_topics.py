"""The `evaluate topics` command."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerwell.cli import options
from peerwell.cli.console import Json, open_community, progress_bar, say, show_json, show_table
from peerwell.cli.research.topics import Number, Vocabulary
from peerwell.errors import ModelUnavailableError

if TYPE_CHECKING:
    from peerwell.records import Progress
    from peerwell.research.dialects.evaluation import TopicReport
    from peerwell.research.dialects.retrieval import Trial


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
    from peerwell.research.dialects import evaluation

    reading = options.read_options(ctx)
    community = open_community(ctx)
    model = community.settings.embedding_model
    with progress_bar() as progress:
        trial = _trial(judged, reading, model, progress) if judged else None
        report = evaluation.evaluate_topics(community.database, trial, topics, vocabulary, progress)
    (show_json if as_json else _show)(report)


def _trial(
    folder: Path, reading: dict[str, Any], embedding_model: str, progress: "Progress"
) -> "Trial":
    """Run ordinary search on the judged collection, in a temporary workspace."""
    from peerwell.community import Community
    from peerwell.research.dialects.retrieval import run_trial
    from peerwell.search.judged import read_judged

    judged, rankers = read_judged(folder, **reading), ["bm25", "hybrid"]
    with tempfile.TemporaryDirectory() as workspace, Community(workspace) as community:
        community.configure(embedding_model=embedding_model)
        community.add_documents(judged.corpus, "judged")
        try:
            community.embed(progress)
        except ModelUnavailableError as error:
            say(f"The hybrid is left out. {error}")
            rankers.remove("hybrid")
        return run_trial(community.database, judged, community.search, rankers)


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
