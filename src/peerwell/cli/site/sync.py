"""The command that follows a live forum."""

from typing import Annotated

import typer

from peerwell.cli import options
from peerwell.cli.console import Json, open_community, progress_bar, show_json, show_report


def sync(
    ctx: typer.Context,
    url: Annotated[
        str | None, typer.Argument(help="A Discourse's address. Default: the connected forum.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Read every thread again.")] = False,
    moved: Annotated[bool, typer.Option("--moved", help="The forum has a new address.")] = False,
    exclude_groups: options.ExcludeGroups = None,
    as_json: Json = False,
) -> None:
    """Catch up with the forum that the Connect page connected, or with a Discourse."""
    community = open_community(ctx, must_exist=url is None)
    with progress_bar() as progress:
        report = community.sync.run(
            progress, url, full=full, moved=moved, exclude_groups=exclude_groups or None
        )
    if as_json:
        show_json(report)
    else:
        show_report(report)


def grant(
    program: Annotated[str, typer.Argument(help="xenforo or phpbb.")],
    database: Annotated[str, typer.Argument(help="The name of the forum's database.")],
    prefix: Annotated[str | None, typer.Option(help="Of its tables, if not the usual.")] = None,
    user: Annotated[str | None, typer.Option(help="The account. Default: peerwell.")] = None,
    host: Annotated[str | None, typer.Option(help="The database's server, if another.")] = None,
) -> None:
    """Print the SQL for a database account that can read only what Peerwell needs."""
    from peerwell.errors import InputError
    from peerwell.forums.following import KINDS
    from peerwell.forums.sql.live.connection import ForumDatabase

    kinds = {name: it for name, it in KINDS.items() if issubclass(it, ForumDatabase)}
    if program.lower() not in kinds:
        raise InputError(f"Choose {' or '.join(kinds)}, not {program!r}.")
    typed = {"database": database, "prefix": prefix, "user": user, "host": host}
    typer.echo(kinds[program.lower()].grant({n: it for n, it in typed.items() if it is not None}))
