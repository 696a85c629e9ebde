"""`peerwell review`: the flagged posts, and decisions on them."""

from textwrap import shorten
from typing import Annotated, Literal

import typer

from peerwell.cli.console import Json, audited, open_community, say, show_json, show_table

review_app = typer.Typer(help="Review the posts that a screen flagged.", no_args_is_help=True)


@review_app.command("list")
def list_flags(
    ctx: typer.Context,
    show: Annotated[Literal["queue", "backlog", "decided"], typer.Argument()] = "queue",
    page: Annotated[int, typer.Option(min=1, help="Which page of 20.")] = 1,
    as_json: Json = False,
) -> None:
    """List flags, most urgent first."""
    safety = open_community(ctx).safety
    found = safety.flags(show, page)
    if as_json:
        show_json(found)
    elif found.items:
        rows = [
            (flag.id, flag.kind, f"{flag.score:.2f}",
             shorten(flag.post.text or flag.post.title, 80), ", ".join(flag.reasons), flag.decision)
            for flag in found.items
        ]  # fmt: skip
        show_table(["flag", "kind", "score", "post", "why", "decision"], rows)
    counts = ", ".join(f"{shelf} {count:,}" for shelf, count in safety.counts().items())
    say(f"Flags: {counts}." + (f" For more, add --page {page + 1}." if found.has_next else ""))


@review_app.command()
def decide(
    ctx: typer.Context,
    flag: Annotated[int, typer.Argument(help="The flag's number.")],
    decision: Annotated[
        str, typer.Argument(help="confirm or clear; for a crisis: handled, release or clear.")
    ],
    moderator: Annotated[str, typer.Option("--by", help="Your name, for the log.")],
) -> None:
    """Decide on a flag, or change the decision."""
    community = open_community(ctx)
    community.safety.decide(flag, decision, moderator)
    audited(community, "review decide", f"flag {flag}")
    say(f"Flag {flag}: {decision}.")
