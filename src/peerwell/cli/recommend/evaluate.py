"""The `evaluate recommenders` command."""

from typing import Annotated

import typer

from peerwell.cli.console import Json, open_community, progress_bar, say, show_json, show_table


def recommenders(
    ctx: typer.Context,
    methods: Annotated[
        list[str] | None, typer.Option("--method", help="Another method to measure, by name.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Replay the history. Peerwell stands beside the Latest and Most Active lists."""
    with progress_bar() as progress:
        results = open_community(ctx).evaluate_recommenders(progress, methods or ())
    if as_json:
        show_json(results)
        return
    headers = ["task", "cases", "method", "nDCG@10 (95%)", "gain (95%)", "hits", "spread", "items"]
    rows = [
        (result.task, result.questions, row.method, row.ndcg, row.gain,
         f"{row.hit_rate.value:.0%}", f"{row.spread:.0%}", row.coverage)
        for result in results
        for row in result.rows
    ]  # fmt: skip
    if rows:
        show_table(headers, rows)
    for result in results:
        if result.note:
            say(f"{result.task}: {result.note}")
