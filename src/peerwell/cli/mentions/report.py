"""The `mentions report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, say, show_json, show_table
from peerwell.cli.files import check_destination, check_folder, write_text
from peerwell.cli.mentions.labels import project_labels
from peerwell.cli.options import Overwrite, Project
from peerwell.errors import InputError

if TYPE_CHECKING:
    from peerwell.mentions.report.results import Rates, Report
    from peerwell.stats.metrics import Estimate


def report(
    ctx: typer.Context,
    scan: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a scan.")],
    project: Project = None,
    labels: Annotated[
        Path | None, typer.Option(help="A CSV file of labels, in place of --project.")
    ] = None,
    width: Annotated[
        float, typer.Option(help="Say how many more labels an interval this wide needs.")
    ] = 0.1,
    least_authors: Annotated[
        int, typer.Option(min=1, help="Hide figures that rest on fewer authors.")
    ] = 5,
    csv: Annotated[Path | None, typer.Option(help="Write every figure to this file too.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Save tables, figures and a manifest in this folder.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Disclosure rates by issue. With --project, its labels correct the detector's errors."""
    from peerwell.mentions.report.export import rates_csv
    from peerwell.mentions.report.scans import mention_report

    if csv:
        check_destination(csv, overwrite)
    if project and labels:
        raise InputError("Give either --labels or --project.")
    if out:
        check_folder(out, overwrite)
    given = project_labels(ctx, project, "tie-break") if project else labels
    conflicts = open_community(ctx).labelling.status(project).conflicts if project else 0
    found = mention_report(
        scan, given, least_authors=least_authors, width=width, conflicts=conflicts
    )
    for notice in found.notices:
        say(notice)
    (show_json if as_json else _show)(found)
    if csv:
        write_text(csv, rates_csv(found))
    if out:
        found.save(out)


def _show(found: "Report") -> None:
    from peerwell.mentions.report.showing import conclusions, hidden_note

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
    if corrected := [row for row in found.rows if row.corrected]:
        print("Corrected for the model's errors:")
        show_table(
            ["issue", "labels", *kinds, f"change a {found.unit}"],
            [
                (row.issue, row.labels, *_cells(row.corrected), _change(row.corrected_trend))
                for row in corrected
                if row.corrected
            ],
        )
        _show_comparisons(found)
    print(*conclusions(found), hidden_note(found), sep="\n")


def _show_comparisons(found: "Report") -> None:
    show_table(
        ["issue", "precision", "recall", f"more labels for a width of {found.width}"],
        [
            (
                row.issue,
                _share(row.precision),
                _share(row.recall),
                "out of reach" if row.more_labels is None else f"{row.more_labels:,}",
            )
            for row in found.issues
            if row.corrected
        ],
    )
    if found.differences:
        show_table(
            ["issue", "less", "difference", "p", "adjusted p"],
            [
                (it.issue, it.other, _change(it.gap), f"{it.p:.2g}", f"{it.adjusted_p:.2g}")
                for it in found.differences
            ],
        )


def _cells(rates: "Rates") -> list[str]:
    return [_share(rate) for rate in (rates.personal, rates.own, rates.other)]


def _share(rate: "Estimate | None") -> str:
    return "{:.1%} ({:.1%} to {:.1%})".format(*rate) if rate else "hidden"


def _change(trend: "Estimate | None") -> str:
    return "{:+z.2%} ({:+z.2%} to {:+z.2%})".format(*trend) if trend else ""
