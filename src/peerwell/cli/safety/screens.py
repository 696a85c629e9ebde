"""Commands that define and train a community's screens."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerwell.cli import options
from peerwell.cli.console import (
    Json,
    audited,
    open_community,
    progress_bar,
    say,
    show_json,
    show_table,
)
from peerwell.text.plurals import counted

if TYPE_CHECKING:
    from peerwell.community import Community
    from peerwell.safety.training import Trial

screens_app = typer.Typer(
    no_args_is_help=True, help="Define and train the screens that flag posts."
)

Labels = Annotated[Path | None, typer.Option(help="A table with the columns text and label.")]


@screens_app.command("list")
def list_screens(ctx: typer.Context, as_json: Json = False) -> None:
    """List the screens in force."""
    summaries = open_community(ctx).screens.summaries()
    if as_json:
        show_json([each._asdict() for each in summaries])
    else:
        show_table(["name", "origin", "terms", "decisions"], summaries)


@screens_app.command()
def add(
    ctx: typer.Context,
    name: str,
    terms: Annotated[Path, typer.Option(help="A text file with a word or phrase on each line.")],
    labels: Labels = None,
    project: options.Project = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_json: Json = False,
) -> None:
    """Make a screen from terms and any labels, or replace its terms."""
    from peerwell.safety.screen_files import read_terms
    from peerwell.sources.options import ReadOptions

    reading = options.read_options(ctx)
    listed = read_terms(terms, ReadOptions(**reading))
    community = open_community(ctx)
    with progress_bar() as progress:
        trial = community.screens.add(name, listed, labels, project, progress, **reading)
    audited(community, "screens add", f"screen {name}")
    if as_json:
        show_json({"name": name, "terms": len(listed), "trial": trial and _as_object(trial)})
        return
    print(f"The screen {name} is in force, with {len(listed):,} of your terms.")
    if trial:
        _show(trial)
    _say_lapsed(community, name)


@screens_app.command()
def train(
    ctx: typer.Context,
    name: str,
    labels: Labels = None,
    project: options.Project = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_json: Json = False,
) -> None:
    """Refit a screen on decisions and labels, if that makes it better."""
    reading = options.read_options(ctx)
    community = open_community(ctx)
    with progress_bar() as progress:
        trial = community.screens.train(name, labels, project, progress, **reading)
    if trial.replaced:
        audited(community, "screens train", f"screen {name}")
    if as_json:
        show_json(_as_object(trial))
    else:
        _show(trial)
        _say_lapsed(community, name)


@screens_app.command()
def remove(ctx: typer.Context, name: str) -> None:
    """Remove a screen. The urgent ones stay."""
    community = open_community(ctx)
    with progress_bar() as progress:
        community.screens.remove(name, progress)
    audited(community, "screens remove", f"screen {name}")
    say(f"Removed the screen {name}.")
    _say_lapsed(community, name)


@screens_app.command()
def reset(ctx: typer.Context, name: str) -> None:
    """Return to a shipped screen, without your terms or training."""
    community = open_community(ctx)
    with progress_bar() as progress:
        community.screens.reset(name, progress)
    audited(community, "screens reset", f"screen {name}")
    say(f"The shipped screen {name} is in force.")
    _say_lapsed(community, name)


def _say_lapsed(community: "Community", name: str) -> None:
    if count := community.safety.lapsed().get(name):
        say(
            f"{counted(count, 'post')} that it no longer flags will stay withheld until a "
            f"moderator decides, on Review or with `peerwell review release {name} --by NAME`."
        )


def _as_object(trial: "Trial") -> dict[str, Any]:
    parts = {"old": trial.old._asdict(), "new": trial.new._asdict(), "gain": trial.gain._asdict()}
    return trial._asdict() | parts


def _show(trial: "Trial") -> None:
    print(f"Learnt from {trial.learnt_from:,} posts. On those held out:")
    show_table(
        ["model", f"caught, of {trial.to_flag:,}", f"left alone, of {trial.to_leave:,}"],
        [("old", *trial.old), ("new", *trial.new)],
    )
    print(f"Gain in balanced accuracy, with its 95% interval: {trial.gain}.")
    print(f"The new model is {'in use' if trial.replaced else 'not used'}. {trial.reason}")
