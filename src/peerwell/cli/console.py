"""What every command shares: the workspace, results on stdout, and all else on stderr."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.errors import WorkspaceError

if TYPE_CHECKING:
    from peerwell.community import Community
    from peerwell.records import ImportReport, Progress

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]

ACTOR = "command line"  # in the audit log

_DEFAULT_WORKSPACE = "peerwell-workspace"
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def workspace_folder(ctx: typer.Context, default: str = _DEFAULT_WORKSPACE) -> Path:
    return Path(ctx.obj or default).expanduser()


def open_community(
    ctx: typer.Context, must_exist: bool = True, default: str = _DEFAULT_WORKSPACE
) -> "Community":
    """The workspace that -w names. It closes when the command ends."""
    from peerwell.community import Community

    folder = workspace_folder(ctx, default)
    if must_exist and not Community.exists(folder):
        raise WorkspaceError(
            f"There is no workspace at {folder}. Name one with -w (the demo's is peerwell-demo), "
            "or make it with `peerwell import EXPORT`."
        )
    return ctx.with_resource(Community(folder))


def audited(community: "Community", action: str, target: str = "") -> None:
    """Note in the audit log what a command has done."""
    community.rights.record(ACTOR, action, target)


def printable(text: str) -> str:
    """Members' text must not be able to steer the terminal."""
    return _CONTROLS.sub("\ufffd", text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def show_json(value: object) -> None:
    import msgspec

    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(Text(header), overflow="fold") for header in headers), box=box.SIMPLE_HEAD
    )
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def show_report(report: "ImportReport") -> None:
    removed = f", removed {report.removed:,}" if report.removed else ""
    print(
        f"Added {report.added:,}, updated {report.updated:,}, unchanged {report.unchanged:,}"
        f"{removed}, skipped {sum(report.skipped.values()):,}."
    )
    for reason, count in sorted(report.skipped.items(), key=lambda item: -item[1]):
        print(f"  skipped {count:,}: {printable(reason)}")
    if report.missing:
        print(
            f"Withheld {report.missing:,} that this export lacks. Say whether your exports are "
            "whole: `peerwell import --whole` removes them, and `--partial` shows them again."
        )
    for notice in report.notices:
        print(printable(notice))
    sys.stdout.flush()


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on a terminal, and nothing in a pipe or a log."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )

    def report(step: str, done: int, total: int | None) -> None:
        if bar.tasks and bar.tasks[0].description != step:
            bar.remove_task(bar.task_ids[0])
        if not bar.tasks:
            bar.add_task(step, total=total)
        bar.update(bar.task_ids[0], completed=done, total=total)

    with bar:
        yield report
