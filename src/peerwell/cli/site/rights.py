"""`peerwell erase`, `export`, `backup`, `restore` and `audit`."""

from pathlib import Path
from typing import Annotated

import typer

from peerwell.cli.console import (
    ACTOR,
    Json,
    audited,
    open_community,
    say,
    show_json,
    show_table,
    workspace_folder,
)
from peerwell.errors import InputError


def erase(
    ctx: typer.Context,
    member: Annotated[str, typer.Argument(help="The member's id.")],
    in_advance: Annotated[
        bool, typer.Option("--in-advance", help="Block an id that is not in the workspace.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Remove a member and all they wrote, and block their return. It cannot be undone."""
    community = open_community(ctx)
    erasure = community.rights.erase(member, in_advance, ACTOR)  # which logs its notices
    if as_json:
        show_json(erasure)
        return
    state = "clean-up pending" if erasure.pending else "nothing more to do"
    removed = f"Posts and private ties removed: {erasure.posts:,}."
    if erasure.repeated:
        say(f"{member} was erased already: {state}.")
    else:
        say(f"Erased {member}{', clean-up pending' * erasure.pending}. {removed}")


def export(
    ctx: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="A new .csv or .parquet file, or .json with --member.")
    ] = None,
    member: Annotated[str | None, typer.Option(help="Give this member's data, as JSON.")] = None,
    text: Annotated[
        bool, typer.Option("--text", help="Add the posts' words, which a web search can trace.")
    ] = False,
    exact_times: Annotated[
        bool, typer.Option("--exact-times", help="Give times, which can be traced, not weeks.")
    ] = False,
    key_file: Annotated[
        Path | None, typer.Option(help="Keeps pseudonyms the same between exports. Made if absent.")
    ] = None,
) -> None:
    """Write a pseudonymised table of posts, or one member's data."""
    if member is not None and (text or exact_times or key_file):
        raise InputError("--member gives all of a member's data, and takes no other option.")
    community = open_community(ctx)
    if member is None:
        file = file or Path("peerwell-research.csv")
        rows = community.rights.export(file, text=text, exact_times=exact_times, key_file=key_file)
        asked = " with text" * text + " with exact times" * exact_times
        audited(community, f"export a research table{asked}", f"file {file.name}")
        say(f"Wrote {rows:,} posts to {file}.")
        return
    data = community.rights.member_data(member, file)
    audited(community, "export a member's data", member)
    if file:
        say(f"Wrote the data of {member} to {file}.")
    else:
        show_json(data)


def backup(ctx: typer.Context, file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Copy the workspace into one file. It can be served meanwhile."""
    community = open_community(ctx)
    erasure_list = community.rights.backup(file)
    audited(community, "backup", f"file {file.name}")
    say(f"Wrote {file}. Keep {erasure_list} beside it: each erasure updates that list.")


def restore(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(help="A file that `peerwell backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the workspace that is there.")
    ] = False,
    erasures: Annotated[
        Path | None, typer.Option(help="The erasure list, if it is not beside the backup.")
    ] = None,
    without_erasures: Annotated[
        bool, typer.Option("--without-erasures", help="Go on although the erasure list is lost.")
    ] = False,
) -> None:
    """Bring a backup back, without the members erased since."""
    from peerwell.rights import backups

    restored = backups.restore(
        file,
        workspace_folder(ctx),
        replace=replace,
        erasure_list=erasures,
        without_erasures=without_erasures,
        actor=ACTOR,
    )
    for notice in restored.notices:
        say(notice)
    say(f"Restored {file}. Members erased again: {restored.erased:,}.")


def audit(
    ctx: typer.Context,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many entries.")] = 100,
    as_json: Json = False,
) -> None:
    """Show what staff and keys have done, newest first."""
    entries = open_community(ctx).rights.audit(limit)
    if as_json:
        show_json(entries)
    else:
        rows = [(f"{e.at:%Y-%m-%d %H:%M:%S}", e.actor, e.sentence, e.target) for e in entries]
        show_table(["time (UTC)", "who", "what", "member or item"], rows)
