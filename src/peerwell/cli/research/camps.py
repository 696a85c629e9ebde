"""The `camps` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, printable, say, show_json, show_table
from peerwell.cli.files import check_destination, write_text
from peerwell.cli.options import Columns, Encoding, Overwrite, Project, Sheet, read_options

if TYPE_CHECKING:
    from peerwell.research.camps import CampReport


def camps(
    ctx: typer.Context,
    labels: Annotated[
        Path | None,
        typer.Argument(help="A table with member or post, label, and perhaps rater."),
    ] = None,
    project: Project = None,
    names: Annotated[
        list[str] | None,
        typer.Option("--camp", metavar="LABEL", help="Give it twice. Other labels are neutral."),
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Write the report, with pictures.")] = None,
    overwrite: Overwrite = False,
    columns: Columns = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    as_json: Json = False,
) -> None:
    """Compare two labelled camps of members or posts. The demo brings its own labels."""
    if html:
        check_destination(html, overwrite)
    community = open_community(ctx)
    options = read_options(ctx)
    report = community.camps(labels, project=project, camps=names or (), **options)
    if html:
        from peerwell.web.research.camp_report import camp_report

        write_text(html, camp_report(report, community.settings.invented))
        say(f"Wrote {html}.")
    (show_json if as_json else _show)(report)


def _show(report: "CampReport") -> None:
    from peerwell.research.camps.sections import Table, sections

    for title, blocks in sections(report).values():
        print(f"{title}\n{'=' * len(title)}")
        for block in blocks:
            if isinstance(block, Table):
                show_table(block.headings, block.rows)
            elif isinstance(block, str):
                print(printable(block))
            else:
                print(printable(f"Not available. {block.missing}"))
        print()
