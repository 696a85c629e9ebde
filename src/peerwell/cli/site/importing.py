"""`peerwell import --dry-run` and `--undo`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from peerwell.cli.console import (
    audited,
    open_community,
    printable,
    progress_bar,
    show_json,
    show_table,
    workspace_folder,
)
from peerwell.errors import InputError

if TYPE_CHECKING:
    from peerwell.imports.preview import Preview
    from peerwell.records import Board, Post

_PUBLIC = {True: "yes", False: "no", None: "not said"}


def dry_run(ctx: typer.Context, export: Path, given: Mapping[str, Any], as_json: bool) -> None:
    from peerwell.imports.preview import preview_export

    with progress_bar() as progress:
        preview = preview_export(workspace_folder(ctx), export.expanduser(), given, progress)
    if as_json:
        show_json(preview)
    else:
        _show(preview, given)
    if preview.problems:
        raise InputError(f"{export.name} cannot be imported as it stands. Nothing was kept.")


def undo(ctx: typer.Context, only_say: bool, as_json: bool) -> None:
    community = open_community(ctx)
    if not (last := community.imports.last()):
        raise InputError("There is no import to undo.")
    if not as_json:
        will = "would" if only_say else "will"
        print(printable(f"Undoing {last.file_name}, of {last.at:%Y-%m-%d %H:%M} UTC, {will}:"))
        print(*(f"  {line}" for line in last.consequences()), sep="\n", flush=True)
    if not only_say:
        last = community.imports.undo()
        audited(community, "undo an import")
    if as_json:
        show_json(last)
    elif not only_say:
        print("Undone.")


def _show(preview: "Preview", given: Mapping[str, Any]) -> None:
    if preview.format:
        print(f"Read as {preview.format}.")
    if preview.table and preview.table.columns:
        show_table(["column", "heading"], preview.table.columns.items())
    if preview.boards:
        show_table(["board", "id", "posts", "public", "comes in"], map(_board_row, preview.boards))
    if preview.sample:
        show_table(["UTC", "author", "board", "title", "text"], map(_post_row, preview.sample))
        print(
            f"Posts: {preview.posts:,}, threads: {preview.threads:,}, members: {preview.members:,},"
            f" from {preview.first:%Y-%m-%d} to {preview.last:%Y-%m-%d}."
        )
    lines = [f"Problem: {problem}" for problem in preview.problems]
    if report := preview.report:
        lines += [
            f"It would add {report.added:,}, update {report.updated:,}, remove {report.removed:,}, "
            f"withhold {report.missing:,} and leave {report.unchanged:,} unchanged.",
            *(f"  left out {count:,}: {reason}" for reason, count in report.skipped.items()),
            *report.notices,
        ]
    if guesses := _guesses(preview.options, given):
        lines.append(f"This rests on guesses. To import it so, add: {shlex.join(guesses)}")
    print(*map(printable, lines), sep="\n", flush=True)


def _board_row(board: "Board") -> list[str]:
    posts = "" if board.posts is None else f"{board.posts:,}"
    return [board.name, board.id, posts, _PUBLIC[board.public], _PUBLIC[board.taken]]


def _post_row(post: "Post") -> list[str]:
    when, text = f"{post.created_at:%Y-%m-%d %H:%M}", " ".join(post.text.split())[:80]
    return [when, post.author_name, ", ".join(post.groups), post.title, text]


def _guesses(options: Mapping[str, Any], given: Mapping[str, Any]) -> list[str]:
    words = []
    for name, heading in options.get("columns", {}).items():
        if name not in given.get("columns", {}):
            words += ["--column", f"{name}={heading}"]
    for group in options.get("exclude_groups", ()):
        if group not in given.get("exclude_groups", ()):
            words += ["--exclude-group", group]
    if "sheet" in options and "sheet" not in given:
        words += ["--sheet", options["sheet"]]
    return words
