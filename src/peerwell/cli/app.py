"""The table of commands."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from peerwell.cli import evaluate, labelling, report
from peerwell.cli.mentions import cohorts
from peerwell.cli.mentions import commands as mentions
from peerwell.cli.recommend import commands as recommend
from peerwell.cli.research import camps, topics
from peerwell.cli.safety import members, review, screens
from peerwell.cli.search import commands as search
from peerwell.cli.site import library, rights, serve, staff, sync, workspace
from peerwell.cli.themes import commands as themes
from peerwell.cli.vitality import commands as vitality

_SECTIONS = {
    "Start": ("demo", "serve", "import", "choices", "sync", "grant", "library"),
    "Help members": ("search", "recommend", "themes", "vitality", "report"),
    "Keep members safe": ("review", "screens", "members", "erase"),
    "Research": ("mentions", "cohorts", "labels", "topics", "camps", "export", "evaluate"),
    "Look after the site": (
        "settings",
        "staff",
        "keys",
        "backup",
        "restore",
        "audit",
        "fit",
        "embed",
    ),
}


class _Sectioned(TyperGroup):
    """Lists commands by purpose. Typer's own panels need rich, which would slow --help."""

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


app.command()(serve.serve)
app.command()(serve.demo)
app.command("import")(workspace.import_export)
app.command()(workspace.choices)
app.command()(sync.sync)
app.command()(sync.grant)
app.command()(workspace.fit)
app.command()(workspace.embed)
app.command()(search.search)
app.command()(recommend.recommend)
app.command()(vitality.vitality)
app.command()(report.report)
app.command()(themes.themes)
app.command()(camps.camps)
app.command()(workspace.settings)
app.command()(rights.erase)
app.command()(rights.export)
app.command()(rights.backup)
app.command()(rights.restore)
app.command()(rights.audit)
app.add_typer(evaluate.evaluate_app, name="evaluate")
app.add_typer(library.library_app, name="library")
app.add_typer(topics.topics_app, name="topics")
app.add_typer(mentions.mentions_app, name="mentions")
app.add_typer(cohorts.cohorts_app, name="cohorts")
app.add_typer(labelling.labels_app, name="labels")
app.add_typer(screens.screens_app, name="screens")
app.add_typer(members.members_app, name="members")
app.add_typer(review.review_app, name="review")
app.add_typer(staff.staff_app, name="staff")
app.add_typer(staff.keys_app, name="keys")
