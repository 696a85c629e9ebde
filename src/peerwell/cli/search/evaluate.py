"""The `evaluate search` command."""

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
    from peerwell.studies import evaluations

    reading = options.read_options(ctx)
    with progress_bar() as progress:
        results = evaluations.evaluate_search(
            Community, folder, rankers or ["hybrid"], progress, reading
        )
    if as_json:
        show_json(results)
        return
    show_table(
        ["ranker", "queries", "nDCG@10 (95%)", "gain over bm25 (95%)", "p95 ms"],
        [(r.ranker, r.queries, r.ndcg, r.gain, f"{r.p95_ms:.0f}") for r in results],
    )
