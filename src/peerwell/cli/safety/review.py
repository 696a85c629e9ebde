"""`peerwell review`: the flagged posts, and decisions on them."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from peerwell.cli.console import (
    Json,
    audited,
    open_community,
    progress_bar,
    say,
    show_json,
    show_table,
)
from peerwell.text.excerpts import headline
from peerwell.text.plurals import counted

if TYPE_CHECKING:
    from peerwell.safety.moderation import Flag

review_app = typer.Typer(help="Review the posts that a screen flagged.", no_args_is_help=True)

Moderator = Annotated[str, typer.Option("--by", help="Your name, for the log.")]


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
            (flag.id, flag.kind, f"{flag.score:.2f}", _gist(flag), ", ".join(flag.reasons),
             flag.decision)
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
        str, typer.Argument(help="confirm or clear; if urgent: handled, release or clear.")
    ],
    moderator: Moderator,
) -> None:
    """Decide on a flag, or change the decision."""
    community = open_community(ctx)
    community.safety.decide(flag, decision, moderator)
    audited(community, f"review decide {decision}", f"flag {flag}")
    say(f"Flag {flag}: {decision}.")
    for other, kind in community.safety.flag(flag).others.items():
        say(f"Flag {other} ({kind}) still stands on the post.")


@review_app.command()
def release(
    ctx: typer.Context,
    screen: Annotated[str, typer.Argument(help="The screen's name.")],
    moderator: Moderator,
) -> None:
    """Drop the open flags that a changed or removed screen no longer raises."""
    count = open_community(ctx).safety.release_lapsed(screen, moderator)
    say(f"Dropped {counted(count, 'flag')}.")


@review_app.command()
def history(ctx: typer.Context) -> None:
    """Give imported posts the careful reading, newest first. A server does this by itself."""
    screening = open_community(ctx).safety.screening
    with progress_bar() as progress:
        count = screening.read_history(progress)
    say(f"Read {counted(count, 'post')} carefully.")


def _gist(flag: "Flag") -> str:
    post = flag.post
    if flag.removed_at:
        return f"(removed) by {post.author_name or post.author}, {post.created_at:%Y-%m-%d %H:%M}"
    return "(edited) " * bool(flag.reworded_at) + headline(post.text or post.title)
