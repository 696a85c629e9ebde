"""The `report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, printable, say, show_json, show_table
from peerwell.cli.files import check_destination, write_text
from peerwell.cli.options import Overwrite

if TYPE_CHECKING:
    from peerwell.reporting.report import Report
    from peerwell.reporting.values import Value


def report(
    ctx: typer.Context,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="The first day, as in 2024-01-01.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day. Default: the newest post's.")
    ] = None,
    last: Annotated[
        str | None, typer.Option(metavar="CHOICE", help="30-days, month, quarter or year.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it as one file that opens offline.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Report on any dates for trustees and funders, naming nobody."""
    community = open_community(ctx)
    if html:
        check_destination(html, overwrite)
    made = community.report(since, until, last=last or "")
    if html:
        from peerwell.web.reporting.file import report_file

        write_text(html, report_file(made, community.settings))
        say(f"Wrote {html}.")
    if as_json:
        show_json(made)
    else:
        _show(made)


def _show(made: "Report") -> None:
    title = f"{made.period} ({made.timezone})" + f", beside {made.before}" * made.compared
    print(printable("\n\n".join([title, *made.summary, *made.notes])))
    rows = [(it.label, _cell(it.now), _cell(it.before), it.change) for it in made.figures.values()]
    if rows:
        show_table(["figure", "these dates", "before", "change"], rows)


def _cell(value: "Value | None") -> str:
    return value.text + f" ({value.detail})" * bool(value.detail) if value else "-"
