"""The recommend command."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from peerwell.cli.console import Json, open_community, say, show_json, show_table


class Task(StrEnum):
    THREADS = "threads"
    GROUPS = "groups"
    PEOPLE = "people"
    ANSWERERS = "answerers"


def recommend(
    ctx: typer.Context,
    task: Annotated[Task, typer.Argument(help="What to suggest.")],
    subject: Annotated[str, typer.Argument(help="A member's id; for answerers, a thread's id.")],
    k: Annotated[int, typer.Option("-k", help="How many suggestions.")] = 10,
    now: Annotated[
        datetime | None,
        typer.Option(
            parser=datetime.fromisoformat, metavar="TIME", help="As of this time (ISO 8601)."
        ),
    ] = None,
    method: Annotated[
        str | None, typer.Option(help="A method of scoring, by name. Left out: the default.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Suggest threads, groups, people, or who could answer a thread."""
    community = open_community(ctx)
    if task != Task.ANSWERERS and not community.has_member(subject):
        say(f"No member has the id {subject!r}, so this is what a newcomer would see.")
    suggestions = getattr(community, f"recommend_{task}")(subject, k, now, method)
    if as_json:
        show_json(suggestions)
    elif suggestions:
        rows = [(item.id, item.name, f"{item.score:.2f}", item.reason) for item in suggestions]
        show_table(["id", "name", "score", "reason"], rows)
    else:
        say("There is nothing to suggest yet.")
