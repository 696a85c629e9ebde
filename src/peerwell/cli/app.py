"""The table of commands."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

# By purpose, and each with its function, or its own table of commands, under `peerwell.cli`.
_SECTIONS = {
    "Start": {
        "demo": "site.serve:demo",
        "serve": "site.serve:serve",
        "import": "site.workspace:import_export",
        "choices": "site.workspace:choices",
        "sync": "site.sync:sync",
        "grant": "site.sync:grant",
        "library": "site.library:library_app",
    },
    "Help members": {
        "search": "search.commands:search",
        "recommend": "recommend.commands:recommend",
        "themes": "themes.commands:themes",
        "vitality": "vitality.commands:vitality",
        "report": "report:report",
    },
    "Keep members safe": {
        "review": "safety.review:review_app",
        "screens": "safety.screens:screens_app",
        "members": "safety.members:members_app",
        "erase": "site.rights:erase",
    },
    "Research": {
        "mentions": "mentions.commands:mentions_app",
        "cohorts": "mentions.cohorts:cohorts_app",
        "labels": "labelling:labels_app",
        "topics": "research.topics:topics_app",
        "camps": "research.camps:camps",
        "export": "site.rights:export",
        "evaluate": "evaluate:evaluate_app",
    },
    "Look after the site": {
        "settings": "site.workspace:settings",
        "staff": "site.staff:staff_app",
        "keys": "site.staff:keys_app",
        "backup": "site.rights:backup",
        "restore": "site.rights:restore",
        "audit": "site.rights:audit",
        "fit": "site.workspace:fit",
        "embed": "site.workspace:embed",
    },
}
_HOMES = {name: home for section in _SECTIONS.values() for name, home in section.items()}


class _Commands(Mapping[str, Any]):
    """Each is imported and built when it is asked for: to build them all slows every command."""

    def __getitem__(self, name: str) -> Any:
        module, _, attribute = _HOMES[name].partition(":")
        found = getattr(import_module(f"peerwell.cli.{module}"), attribute)
        holder = typer.Typer(rich_markup_mode=None)
        if isinstance(found, typer.Typer):
            holder.add_typer(found, name=name)
        else:
            holder.command(name)(found)
        return typer.main.get_group(holder).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_HOMES)

    def __len__(self) -> int:
        return len(_HOMES)


class _Sectioned(TyperGroup):
    """Lists commands by purpose. Typer's own panels need rich, which would slow --help."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _Commands()  # type: ignore[assignment]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in _SECTIONS.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(80)) for name in names
            ]
            with formatter.section(title):
                formatter.write_dl(rows)


# A traceback must not print local variables, which hold members' words.
app = typer.Typer(
    cls=_Sectioned,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"peerwell {version('peerwell')}")
        raise typer.Exit


@app.callback()
def peerwell(
    ctx: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--workspace",
            "-w",
            envvar="PEERWELL_WORKSPACE",
            help="The folder that holds one community. Default: peerwell-workspace.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Answers, suggestions, safety and research for online health communities."""
    ctx.obj = folder
