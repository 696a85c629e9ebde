"""Commands that set up labelling projects and move their labels in and out."""

import math
from pathlib import Path
from typing import Annotated

import typer

from peerwell.cli import options
from peerwell.cli.console import Json, open_community, say, show_json, show_report, show_table
from peerwell.cli.files import write_private_csv
from peerwell.errors import InputError

labels_app = typer.Typer(no_args_is_help=True, help="Have people label posts.")


@labels_app.command()
def create(
    ctx: typer.Context,
    project: str,
    source: Annotated[
        Path | None,
        typer.Argument(help="A scan's folder, or a table. Default: the workspace's posts."),
    ] = None,
    scheme: Annotated[
        str | None, typer.Option(help="mentions (the default), yes-no, or a TOML file.")
    ] = None,
    sample: Annotated[
        str | None, typer.Option(metavar="stratified|uncertainty", help="Default: stratified.")
    ] = None,
    size: Annotated[int | None, typer.Option(help="Default: 500, or the whole of a table.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed draws the same sample.")] = None,
    extend: Annotated[bool, typer.Option("--extend", help="Add to an existing project.")] = False,
    issue: Annotated[
        list[str] | None, typer.Option(help="Draw from this issue only. May be repeated.")
    ] = None,
    columns: options.Columns = None,
    ignore_columns: options.IgnoreColumns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_json: Json = False,
) -> None:
    """Draw items for people to label."""
    reading = options.read_options(ctx)
    labelling = open_community(ctx, must_exist=extend or source is None).labelling
    report = labelling.create(
        project,
        source,
        scheme,
        sample=sample,
        size=size,
        seed=seed,
        extend=extend,
        issues=issue or (),
        **reading,
    )
    (show_json if as_json else show_report)(report)


@labels_app.command("list")
def list_projects(ctx: typer.Context, as_json: Json = False) -> None:
    """List the projects."""
    labelling = open_community(ctx).labelling
    header = ["name", "items", "finished"]
    statuses = map(labelling.status, labelling.projects())
    rows = [(each.name, each.items, each.finished) for each in statuses]
    if as_json:
        show_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        show_table(header, rows)


@labels_app.command()
def status(ctx: typer.Context, project: str, as_json: Json = False) -> None:
    """Show a project's progress, and how far its labellers agree."""
    found = open_community(ctx).labelling.status(project)
    if as_json:
        agreement = [row._asdict() | {"kappa": row.kappa._asdict()} for row in found.agreement]
        show_json(found._asdict() | {"agreement": agreement})
        return
    print(f"Finished {found.finished:,} of {found.items:,}. In conflict: {found.conflicts:,}.")
    show_table(
        ["drawn", "from", "items", "out of", "seed"],
        [(row.method, row.source, row.size, row.candidates, row.seed) for row in found.samples],
    )
    show_table(["labeller", "answers"], found.labellers.items())
    show_table(["set", "items", "positive"], [(n, *row.values()) for n, row in found.sets.items()])
    if found.agreement:
        show_table(
            ["measure", "between", "on", "items", "same answer", "kappa (95% interval)"],
            [
                (
                    row.measure,
                    " and ".join(row.between) or "everyone",
                    row.level,
                    row.items,
                    f"{row.same:.0%}",
                    "undefined" if math.isnan(row.kappa.value) else row.kappa,
                )
                for row in found.agreement
            ],
        )


@labels_app.command()
def export(
    ctx: typer.Context,
    project: str,
    out: Annotated[Path, typer.Argument(help="The CSV file to write.")],
    resolved: Annotated[
        bool, typer.Option("--resolved", help="Write the settled labels, for training.")
    ] = False,
    resolution: Annotated[
        str | None,
        typer.Option(
            help="Which set of settled labels: tie-break (the default), gold, "
            "conflict-as-positive or conflict-as-negative."
        ),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write the items that still want answers, for a crowd platform."""
    labelling = open_community(ctx).labelling
    table = labelling.exported(project, resolution or ("tie-break" if resolved else None))
    write_private_csv(table, out, overwrite)
    say(f"Wrote {len(table):,} rows to {out}. They hold people's words: share them with care.")


@labels_app.command("import")
def import_answers(
    ctx: typer.Context,
    project: str,
    table: Annotated[Path, typer.Argument(help="With the columns item, labeller and answer.")],
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_json: Json = False,
) -> None:
    """Read answers from a crowd platform. Reading a file twice adds nothing."""
    reading = options.read_options(ctx)
    report = open_community(ctx).labelling.import_answers(project, table, **reading)
    (show_json if as_json else show_report)(report)


@labels_app.command()
def remove(
    ctx: typer.Context,
    project: str,
    with_answers: Annotated[
        bool, typer.Option("--with-answers", help="Even if people have labelled some of it.")
    ] = False,
) -> None:
    """Delete a project."""
    labelling = open_community(ctx).labelling
    if not with_answers and labelling.status(project).labellers:
        raise InputError(f"{project} has answers. To delete them for good, add --with-answers.")
    labelling.remove(project)
    say(f"Removed {project}.")
