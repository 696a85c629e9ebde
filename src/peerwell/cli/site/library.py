"""Commands that keep the library of trusted documents."""

from pathlib import Path
from typing import Annotated

import typer

from peerwell.cli import options
from peerwell.cli.console import (
    Json,
    open_community,
    progress_bar,
    say,
    show_json,
    show_report,
    show_table,
)

library_app = typer.Typer(no_args_is_help=True, help="Keep the library of trusted documents.")


@library_app.command()
def add(
    ctx: typer.Context,
    path: Annotated[Path, typer.Argument(help="A file, folder or zip of documents.")],
    collection: Annotated[
        str | None, typer.Option(help="Default: named after the format, file or folder.")
    ] = None,
    technicality: Annotated[
        float | None, typer.Option(help="Label the whole collection: 0 lay to 1 technical.")
    ] = None,
    columns: options.Columns = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_json: Json = False,
) -> None:
    """Add or update documents. Give JSON Lines, PubMed, JATS, MedlinePlus, text, HTML or PDF."""
    reading = options.read_options(ctx)
    community = open_community(ctx, must_exist=False)
    with progress_bar() as progress:
        report = community.add_documents(path, collection, technicality, progress, **reading)
    (show_json if as_json else show_report)(report)


@library_app.command("list")
def list_library(
    ctx: typer.Context,
    collection: Annotated[str | None, typer.Argument(help="List this one's documents.")] = None,
    page: Annotated[int, typer.Option(min=1, help="Which page of the documents.")] = 1,
    as_json: Json = False,
) -> None:
    """List the collections, or the documents in one."""
    community = open_community(ctx)
    if collection is not None:
        listed = community.library.page(collection, page)
        if as_json:
            show_json(listed)
            return
        show_table(
            ["id", "title", "source", "published"],
            [
                (
                    item.id,
                    item.title,
                    item.source,
                    item.published_at.date() if item.published_at else "",
                )
                for item in listed.items
            ],
        )
        if listed.has_next:
            say(f"There are more: add --page {listed.number + 1}.")
    elif as_json:
        show_json(community.collections())
    else:
        show_table(
            ["collection", "documents", "technicality"],
            [
                (
                    item.name,
                    item.documents,
                    "" if item.technicality is None else f"{item.technicality:.2f}",
                )
                for item in community.collections()
            ],
        )


@library_app.command()
def remove(
    ctx: typer.Context,
    collection: str,
    ids: Annotated[list[str] | None, typer.Argument(help="Default: the whole collection.")] = None,
    as_json: Json = False,
) -> None:
    """Remove a collection, or some of its documents."""
    removed = open_community(ctx).remove_documents(collection, ids or None)
    if as_json:
        show_json({"removed": removed})
    else:
        print(f"Removed {removed:,}.")
