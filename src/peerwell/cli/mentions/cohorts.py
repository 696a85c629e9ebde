"""Commands that follow the authors who disclosed."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, printable, progress_bar, say, show_json, show_table
from peerwell.cli.files import check_folder
from peerwell.cli.mentions.commands import Scheduler, Workers
from peerwell.cli.options import Overwrite

if TYPE_CHECKING:
    from peerwell.exhibits import Exhibits

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a cohort.")]
Least = Annotated[int, typer.Option(min=1, help="Hide figures that rest on fewer authors.")]
Use = Annotated[
    str | None, typer.Option(help="Count a drug only if: taking, stopped or considering.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save the tables, figures and manifest here.")
]

_ROWS_SHOWN = 30

cohorts_app = typer.Typer(no_args_is_help=True, help="Follow the authors who disclosed an issue.")


@cohorts_app.command()
def build(
    scan: Annotated[Path, typer.Argument(help="The folder of a scan.")],
    files: Annotated[list[Path], typer.Argument(help="The archives that it scanned.")],
    out: Annotated[Path, typer.Option(help="The folder for the cohort. One in it resumes.")],
    issues: Annotated[
        list[str] | None, typer.Option("--issue", help="What members disclosed. Default: any.")
    ] = None,
    threshold: Annotated[float, typer.Option(help="The least probability that counts.")] = 0.5,
    matches: Annotated[int, typer.Option(help="Comparison authors for each member.")] = 3,
    pool_posts: Annotated[
        int, typer.Option(help="About how many posts of others to read for matches.")
    ] = 2_000_000,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Keep the words and exact times.")
    ] = False,
    key_file: Annotated[Path | None, typer.Option(help="The scan's. Default: SCAN.key.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Gather the members' posts before and after, and match a comparison group."""
    from peerwell.mentions.cohorts import CohortOptions, build_cohort, cohort_summary

    chosen = CohortOptions(issues or (), threshold, matches, pool_posts, with_text, key_file)
    with progress_bar() as progress:
        cohort = build_cohort(
            scan, files, out, chosen, workers=workers, scheduler=scheduler, progress=progress
        )
    _show(cohort_summary(cohort), as_json)
    say(f"{out} has a row for each person. Share its reports, not the folder.")


@cohorts_app.command()
def summary(
    cohort: Folder,
    least_authors: Least = 5,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Count the members, and show how like them the comparison group is."""
    from peerwell.mentions.cohorts import cohort_summary

    _show(cohort_summary(cohort, least_authors=least_authors), as_json, out, overwrite)


@cohorts_app.command()
def together(
    cohort: Folder,
    kinds: Annotated[tuple[str, str], typer.Option(help="Two of symptom, drug and condition.")] = (
        "symptom",
        "drug",
    ),
    period: Annotated[str, typer.Option(help="all, before or after.")] = "all",
    use: Use = None,
    least_authors: Least = 5,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Symptoms and drugs that the same members name."""
    from peerwell.mentions.cohorts import named_together

    found = named_together(cohort, kinds=kinds, period=period, use=use, least_authors=least_authors)
    _show(found, as_json, out, overwrite)


@cohorts_app.command()
def change(
    cohort: Folder,
    window: Annotated[int, typer.Option(help="Days on each side of the index date.")] = 180,
    compare: Annotated[bool, typer.Option(help="Subtract the comparison group's change.")] = True,
    use: Use = None,
    least_authors: Least = 5,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """What members name more or less often after their first disclosure."""
    from peerwell.mentions.cohorts import before_and_after

    found = before_and_after(
        cohort, window=window, compare=compare, use=use, least_authors=least_authors
    )
    _show(found, as_json, out, overwrite)


def _show(
    report: "Exhibits", as_json: bool, out: Path | None = None, overwrite: bool = False
) -> None:
    if out:
        check_folder(out, overwrite)
        say(f"Saved in {report.save(out)}.")
    for note in report.notes:
        say(note)
    if as_json:
        show_json({name: table.frame.to_dicts() for name, table in report.tables.items()})
        return
    for table in report.tables.values():
        print(printable(table.title))
        head, *body = table.to_cells(_ROWS_SHOWN)
        show_table(head, body)
        if len(table.frame) > _ROWS_SHOWN:
            print(f"The first {_ROWS_SHOWN} of {len(table.frame):,} rows. --out keeps them all.")
        if table.note:
            print(table.note)
