"""Commands that keep the library of trusted documents."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli import options
from peerwell.cli.console import (
    Json,
    audited,
    open_community,
    progress_bar,
    say,
    show_json,
    show_report,
    show_table,
)

if TYPE_CHECKING:
    from peerwell.community import Community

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


Address = Annotated[str, typer.Argument(help="A site, one part or page of it, or a sitemap.")]


@library_app.command("add-site")
def add_site(
    ctx: typer.Context,
    address: Address,
    collection: Annotated[str | None, typer.Option(help="Default: named after the site.")] = None,
    technicality: Annotated[
        float | None, typer.Option(help="Label the whole collection: 0 lay to 1 technical.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Add a website's pages. The server keeps them up to date."""
    community = open_community(ctx, must_exist=False)
    site = community.websites.add_later(address, collection, technicality)
    audited(community, "library add-site", f"site {site.address}")
    _refresh(community, [site.address], as_json)


@library_app.command()
def refresh(
    ctx: typer.Context,
    address: Annotated[str | None, typer.Argument(help="Default: every site.")] = None,
    as_json: Json = False,
) -> None:
    """Read the websites again, to update changed pages and remove those that are gone."""
    community = open_community(ctx)
    chosen = [community.websites.find(address)] if address else community.websites.all()
    if not chosen:
        say("The library has no website. Add one with `peerwell library add-site ADDRESS`.")
    _refresh(community, [site.address for site in chosen], as_json)


def _refresh(community: "Community", addresses: list[str], as_json: bool) -> None:
    """Fails if a site could not be read through, for a script to notice."""
    reports = {}
    for address in addresses:
        with progress_bar() as progress:
            reports[address] = community.websites.refresh(address, progress)
        if not as_json:
            print(address)
            show_report(reports[address])
    community.tidy()
    if as_json:
        show_json(reports)
    if any(site.problem for site in community.websites.all() if site.address in reports):
        raise typer.Exit(1)


@library_app.command()
def sites(ctx: typer.Context, as_json: Json = False) -> None:
    """List the websites, and how each one's last refresh went."""
    listed = open_community(ctx).websites.all()
    if as_json:
        show_json(listed)
        return
    show_table(
        ["address", "collection", "documents", "last refresh (UTC)", "failures", "problem"],
        [
            (
                site.address,
                site.collection,
                site.documents,
                f"{site.refreshed_at:%Y-%m-%d %H:%M}" if site.refreshed_at else "",
                len(site.failures),
                site.problem,
            )
            for site in listed
        ],
    )


@library_app.command("remove-site")
def remove_site(ctx: typer.Context, address: Address, as_json: Json = False) -> None:
    """Remove a website and its documents."""
    community = open_community(ctx)
    site = community.websites.find(address)
    removed = community.websites.remove(site.address)
    audited(community, "library remove-site", f"site {site.address}")
    if as_json:
        show_json({"removed": removed})
    else:
        print(f"Removed {removed:,}.")
