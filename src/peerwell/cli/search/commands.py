"""The search command."""

from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, printable, say, show_json

if TYPE_CHECKING:
    from peerwell.records import Hit


def search(
    ctx: typer.Context,
    query: Annotated[list[str], typer.Argument(help="A question in everyday words.")],
    k: Annotated[int, typer.Option("-k", help="How many results.")] = 10,
    ranker: Annotated[str, typer.Option(help="hybrid, bm25, lda, diatm or taulda.")] = "hybrid",
    collection: Annotated[
        str | None, typer.Option(help="forum, library, or one collection of the library.")
    ] = None,
    viewer: Annotated[str | None, typer.Option(help="Search as this member.")] = None,
    group: Annotated[str | None, typer.Option(help="Only posts in this group.")] = None,
    since: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The first day.")] = None,
    until: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The last day.")] = None,
    prefer: Annotated[str | None, typer.Option(help="plain, technical or any.")] = None,
    as_typed: Annotated[bool, typer.Option("--as-typed", help="Do not correct spelling.")] = False,
    staff: Annotated[bool, typer.Option("--staff", help="Also find withheld posts.")] = False,
    as_json: Json = False,
) -> None:
    """Search the posts and the library."""
    from peerwell.records import FORUM, NOT_ADVICE

    community, question = open_community(ctx), " ".join(query)
    tell = say if as_json else _show  # with --json, stdout holds the hits alone
    for notice in community.search_help(question):
        tell(f"{notice.text}\n")
    hits = community.search(
        question, k, ranker, collection, viewer,
        group=group, since=since, until=until, prefer=prefer, as_typed=as_typed, staff=staff,
    )  # fmt: skip
    if hits and hits[0].corrections:
        changes = ", ".join(f'"{c.typed}" as "{c.corrected}"' for c in hits[0].corrections)
        say(f"Read {changes}. Add --as-typed to search without correction.")
    if as_json:
        show_json(hits)
    elif hits:
        _show_hits("From members", [hit for hit in hits if hit.kind == "post"])
        _show_hits("From the library", [hit for hit in hits if hit.kind == "document"])
    else:
        say("Nothing was found. Try fewer or other words.")
    if (since or until) and not group and collection != FORUM and community.collections():
        say("With dates, library documents that have no date are left out.")
    if hits:
        tell(NOT_ADVICE)


def _show(text: str) -> None:
    print(printable(text), flush=True)


def _show_hits(heading: str, hits: list["Hit"]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console()
    if hits:
        console.print(Text(heading, "bold"), end="\n\n")
    for hit in hits:
        snippet = Text(printable(hit.snippet))
        for start, end in hit.marks:
            snippet.stylize("bold", start, end)
        day = hit.created_at.date().isoformat() if hit.created_at else ""
        facts = [f"{hit.collection} {hit.id}", hit.author_name, hit.source, day, hit.reading_level]
        if hit.withheld:
            facts.insert(0, f"withheld from members: {', '.join(hit.withheld)}")
        source = " · ".join(filter(None, [*facts, hit.url]))
        title = Text(printable(hit.title or "Untitled"), "underline")
        console.print(title, Text(printable(source), "dim"), snippet, "", sep="\n")
