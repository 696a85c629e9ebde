"""The `evaluate search` command."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from peerwell.cli import options
from peerwell.cli.console import Json, progress_bar, show_json, show_table


def evaluate_search(
    ctx: typer.Context,
    folder: Annotated[
        Path, typer.Argument(help="A folder with corpus.jsonl, queries.jsonl and qrels.tsv.")
    ],
    rankers: Annotated[
        list[str] | None,
        typer.Option("--ranker", help="A ranker to measure beside bm25. Left out: hybrid."),
    ] = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    as_json: Json = False,
) -> None:
    """Score search on a judged collection. It uses a temporary workspace."""
    from peerwell.community import Community
    from peerwell.search import evaluation
    from peerwell.search.engine import TOPIC_RANKERS, check_ranker
    from peerwell.search.judged import read_judged

    rankers = rankers or ["hybrid"]
    for ranker in rankers:
        check_ranker(ranker)
    reading = options.read_options(ctx)
    judged = read_judged(folder, **reading)
    with (
        tempfile.TemporaryDirectory() as workspace,
        Community(workspace) as community,
        progress_bar() as progress,
    ):
        community.add_documents(judged.corpus, "judged")
        if "hybrid" in rankers:
            community.embed(progress)
        if set(TOPIC_RANKERS) & set(rankers):
            community.fit_topics(progress)
        results = evaluation.evaluate_search(
            judged, lambda query, ranker: community.search(query, ranker=ranker), rankers, progress
        )
    if as_json:
        show_json(results)
        return
    show_table(
        ["ranker", "queries", "nDCG@10 (95%)", "gain over bm25 (95%)", "p95 ms"],
        [(r.ranker, r.queries, r.ndcg, r.gain, f"{r.p95_ms:.0f}") for r in results],
    )
