"""Commands that fill and prepare a workspace."""

from pathlib import Path
from typing import Annotated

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
from peerwell.cli.site import importing
from peerwell.errors import InputError


def import_export(
    ctx: typer.Context,
    export: Annotated[
        Path | None, typer.Argument(help="A posts table, a Discourse backup or topics, or a dump.")
    ] = None,
    members: Annotated[Path | None, typer.Option(help="A table of sign-up times.")] = None,
    memberships: Annotated[Path | None, typer.Option(help="A table of joins to groups.")] = None,
    columns: options.Columns = None,
    ignore_columns: options.IgnoreColumns = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    exclude_groups: options.ExcludeGroups = None,
    include_groups: options.IncludeGroups = None,
    all_groups: options.AllGroups = False,
    restricted_groups: options.RestrictedGroups = None,
    private_ties: options.PrivateTies = False,
    whole: Annotated[
        bool | None,
        typer.Option("--whole/--partial", help="Whether posts that an export lacks were deleted."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would happen, and keep nothing.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last import.")] = False,
    as_json: Json = False,
) -> None:
    """Read a forum export into the workspace. The options are saved for later imports."""
    from peerwell.records import ImportReport

    given = options.read_options(ctx)
    files = [file for file in (export, members, memberships) if file]
    if undo:
        if files or given or whole is not None:
            raise InputError("--undo takes back the last import, so give it no file or option.")
        importing.undo(ctx, dry_run, as_json)
        return
    if dry_run:
        if not export or len(files) > 1 or whole is not None:
            raise InputError("--dry-run previews one export, with no other table or answer.")
        importing.dry_run(ctx, export, given, as_json)
        return
    if not files and whole is None:
        raise InputError("Give an export to import, or --members FILE or --memberships FILE.")
    if len(files) > 1 and (columns or sheet):
        raise InputError("--column and --sheet describe one table, so import one file at a time.")
    community = open_community(ctx, must_exist=export is None)
    reports: dict[str, ImportReport] = {}

    def done(name: str, report: ImportReport) -> None:
        reports[name] = report
        if not as_json:  # at once, since it is kept even if the next file fails
            print(f"{name.capitalize()}: " if len(files) > 1 else "", end="")
            show_report(report)

    if export:
        with progress_bar() as progress:
            report = community.imports.ingest_warily(export, progress, **given)
        if whole is not None:
            settled = community.imports.settle(whole)
            report.removed, report.missing = report.removed + settled * whole, 0
        done("posts", report)
    elif whole is not None:
        settled = community.imports.settle(whole)
        done("posts", ImportReport(removed=settled) if whole else ImportReport(unchanged=settled))
    elif exclude_groups:
        raise InputError("--exclude-group removes a group's posts, so give it with their export.")
    elif include_groups or all_groups:
        raise InputError("Give --include-group and --all-groups with Discourse topics.")
    elif restricted_groups or private_ties:
        raise InputError("Give --restricted-group and --private-ties with a Discourse backup.")
    if members:
        done("members", community.add_members(members, **given))
    if memberships:
        done("memberships", community.add_memberships(memberships, **given))
    if as_json:
        show_json(reports if len(files) > 1 else next(iter(reports.values())))


def choices(
    ctx: typer.Context,
    forget: Annotated[
        str | None, typer.Option(metavar="OPTION[=ITEM]", help="As in timezone, or columns=author.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the choices that imports have saved, or forget one."""
    community = open_community(ctx)
    if forget:
        option, _, item = forget.partition("=")
        community.imports.forget(option, item or None)
        audited(community, "choices --forget", f"choice {option}")
    saved = community.imports.choices()
    if as_json:
        show_json([choice._asdict() for choice in saved])
    else:
        show_table(["option", "item", "value"], saved)


def fit(ctx: typer.Context) -> None:
    """Refit the suggestions and the groups' statuses."""
    with progress_bar() as progress:
        open_community(ctx).fit(progress)
    say("Fitted.")


def embed(ctx: typer.Context) -> None:
    """Make the vectors for search by meaning. It can be stopped and resumed."""
    with progress_bar() as progress:
        count = open_community(ctx).embed(progress)
    say(f"Embedded {count:,} texts.")


def settings(
    ctx: typer.Context,
    changes: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
    as_json: Json = False,
) -> None:
    """Show the workspace's settings, or change them."""
    from msgspec.structs import replace

    from peerwell.settings import describe_settings

    if unpaired := [change for change in changes or [] if "=" not in change]:
        raise InputError(f"Write a setting as NAME=VALUE, not {unpaired[0]!r}.")
    community = open_community(ctx, must_exist=not changes)
    values = dict(change.split("=", 1) for change in changes or [])
    if values:
        community.configure(**values)
        audited(community, "settings", f"setting {', '.join(values)}")  # a value may be a secret
    current = community.settings
    current = replace(current, crisis_webhook=current.crisis_webhook and "(set, and kept secret)")
    if as_json:
        show_json(current)
    else:
        meanings = describe_settings()
        rows = [(name, getattr(current, name), meanings[name]) for name in values or meanings]
        show_table(["setting", "value", "meaning"], rows)
