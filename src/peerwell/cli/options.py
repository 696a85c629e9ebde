"""The options that several commands take."""

from dataclasses import fields
from typing import Annotated, Any

import typer

from peerwell.errors import InputError

Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="OURS=YOURS", help="Name a column, as in author=Nick."),
]
Timezone = Annotated[
    str | None, typer.Option(help="The zone of times that have none, as in Europe/London.")
]
DateOrder = Annotated[
    str | None, typer.Option(metavar="dmy|mdy|ymd", help="How to read 03/04/2024.")
]
Encoding = Annotated[
    str | None, typer.Option(help="For text that is not Unicode or Western, as in cp1251.")
]
IgnoreColumns = Annotated[
    list[str] | None,
    typer.Option("--ignore-column", metavar="HEADER", help="A column that hides no rows."),
]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook that has several.")]
ExcludeGroups = Annotated[
    list[str] | None,
    typer.Option("--exclude-group", metavar="GROUP", help="Leave out a group, by id or name."),
]
IncludeGroups = Annotated[
    list[str] | None,
    typer.Option(
        "--include-group",
        metavar="GROUP",
        help="Bring in a board that is not proved public. On Discourse, bring in only these.",
    ),
]
AllGroups = Annotated[
    bool,
    typer.Option("--all-groups", help="Bring in every group that is not known to be private."),
]
RestrictedGroups = Annotated[
    list[str] | None,
    typer.Option(
        "--restricted-group",
        metavar="CATEGORY",
        help="Bring in a restricted Discourse category, for those who may read it.",
    ),
]
PrivateTies = Annotated[
    bool,
    typer.Option("--private-ties", help="From a backup, keep who messaged whom, with no text."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
Project = Annotated[str | None, typer.Option(help="A labelling project of the workspace.")]


def read_options(ctx: typer.Context) -> dict[str, Any]:
    """Those of a command's options that say how to read a file, if they were given."""
    from peerwell.sources.options import ReadOptions

    names = [option.name for option in fields(ReadOptions)]
    given = {name: ctx.params[name] for name in names if ctx.params.get(name)}
    if "columns" in given:
        given["columns"] = dict(map(_column_pair, given["columns"]))
    return {name: tuple(it) if isinstance(it, list) else it for name, it in given.items()}


def _column_pair(written: str) -> tuple[str, str]:
    ours, _, theirs = written.partition("=")
    if not (ours.strip() and theirs.strip()):
        raise InputError(f"--column needs two names, as in author=Nick, not {written!r}.")
    return ours.strip(), theirs.strip()
