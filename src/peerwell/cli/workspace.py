"""Commands that fill and prepare a workspace."""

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
from peerwell.errors import InputError


def import_export(
    ctx: typer.Context,
    export: Annotated[Path, typer.Argument(help="A posts table, Discourse topics or a dump.")],
    columns: options.Columns = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    exclude_groups: options.ExcludeGroups = None,
    as_json: Json = False,
) -> None:
    """Read a forum export into the workspace."""
    given = options.read_options(columns, timezone, date_order, encoding, sheet, exclude_groups)
    with progress_bar() as progress:
        report = open_community(ctx, must_exist=False).ingest(export, progress, **given)
    (show_json if as_json else show_report)(report)


def fit(ctx: typer.Context) -> None:
    """Fit the quick models to the posts."""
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
    from peerwell.settings import describe_settings

    if unpaired := [change for change in changes or [] if "=" not in change]:
        raise InputError(f"Write a setting as NAME=VALUE, not {unpaired[0]!r}.")
    community = open_community(ctx, must_exist=not changes)
    if changes:
        community.configure(**dict(change.split("=", 1) for change in changes))
    current = community.settings
    if as_json:
        show_json(current)
    else:
        rows = [(name, getattr(current, name), use) for name, use in describe_settings().items()]
        show_table(["setting", "value", "meaning"], rows)
