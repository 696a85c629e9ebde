"""The search command."""

from typing import Annotated

import typer

from peerwell.cli.console import Json, open_community, printable, say, show_json
from peerwell.records import Hit


def search(
    ctx: typer.Context,
    query: Annotated[list[str], typer.Argument(help="A question in everyday words.")],
    k: Annotated[int, typer.Option("-k", help="How many results.")] = 10,
    ranker: Annotated[str, typer.Option(help="hybrid or bm25.")] = "hybrid",
    collection: Annotated[
        str | None, typer.Option(help="forum, library, or one collection of the library.")
    ] = None,
    viewer: Annotated[str | None, typer.Option(help="Search as this member.")] = None,
    as_json: Json = False,
) -> None:
    """Search the posts and the library."""
    hits = open_community(ctx).search(" ".join(query), k, ranker, collection, viewer)
    if as_json:
        show_json(hits)
    elif hits:
        _show_hits(hits)
    else:
        say("Nothing was found. Try fewer or other words.")


def _show_hits(hits: list[Hit]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for hit in hits:
        snippet = Text(printable(hit.snippet))
        for start, end in hit.marks:
            snippet.stylize("bold", start, end)
        source = " · ".join(filter(None, [f"{hit.collection} {hit.id}", hit.author_name, hit.url]))
        title = Text(printable(hit.title or "Untitled"), "underline")
        console.print(title, Text(printable(source), "dim"), snippet, "", sep="\n")
