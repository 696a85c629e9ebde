"""The `mentions report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, say, show_json, show_table
from peerwell.cli.files import check_destination, write_text
from peerwell.cli.mentions.labels import project_labels
from peerwell.cli.options import Overwrite, Project

if TYPE_CHECKING:
    from peerwell.mentions.report.disclosure import Rates, Report
    from peerwell.stats.metrics import Estimate


def report(
    ctx: typer.Context,
    scan: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a scan.")],
    project: Project = None,
    least_authors: Annotated[
        int, typer.Option(min=1, help="Hide figures that rest on fewer authors.")
    ] = 5,
    csv: Annotated[Path | None, typer.Option(help="Write every figure to this file too.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Disclosure rates by issue. With --project, its labels correct the detector's errors."""
    from peerwell.mentions.report.export import rates_csv
    from peerwell.mentions.report.scans import scan_report

    if csv:
        check_destination(csv, overwrite)
    labelled = project_labels(ctx, project, "tie-break") if project else None
    conflicts = open_community(ctx).labelling.status(project).conflicts if project else 0
    found, notices = scan_report(scan, labelled, least_authors, conflicts)
    for notice in notices:
        say(notice)
    (show_json if as_json else _show)(found)
    if csv:
        write_text(csv, rates_csv(found))


def _show(found: "Report") -> None:
    kinds = ["personal (95%)", "their own", "someone else's"]
    print(f"Shares of the posts that name an issue, as the {found.model} model judges them.")
    show_table(
        ["issue", "posts", "authors", *kinds, f"change a {found.unit}"],
        [
            (
                row.issue,
                f"{row.posts:,}",
                f"{row.authors:,}",
                *_cells(row.detected),
                _change(row.trend),
            )
            for row in found.rows
        ],
    )
    corrected = [(r.issue, r.labels, *_cells(r.corrected)) for r in found.rows if r.corrected]
    if corrected:
        print("Corrected for the model's errors:")
        show_table(["issue", "labels", *kinds], corrected)
    else:
        print(
            "The model errs more on some issues than on others, and the intervals do not allow for "
            "that. To compare issues, correct them with labels (--project)."
        )
    if test := found.rates_differ:
        print(
            f"Corrected rate by issue: chi-square {test.statistic:.1f}, "
            f"{test.degrees} degrees of freedom, p {test.p:.2g}."
        )
    if test := found.own_against_other:
        print(f"Their own against someone else's: Spearman {test.statistic:z.2f}, p {test.p:.2g}.")
    print(
        f"Figures that rest on fewer than {found.least_authors} authors are hidden. "
        f"Issues left out: {found.hidden_issues}."
    )


def _cells(rates: "Rates") -> list[str]:
    return [
        "{:.1%} ({:.1%} to {:.1%})".format(*rate) if rate else "hidden"
        for rate in (rates.personal, rates.own, rates.other)
    ]


def _change(trend: "Estimate | None") -> str:
    return "{:+z.2%} ({:+z.2%} to {:+z.2%})".format(*trend) if trend else ""
