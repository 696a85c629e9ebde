"""`peerwell members`: what can be done for one member."""

from typing import Annotated

import typer

from peerwell.cli.console import Json, audited, open_community, say, show_json, show_table

members_app = typer.Typer(help="Look after individual members.", no_args_is_help=True)

Member = Annotated[str, typer.Argument(help="The member's id.")]
Undo = Annotated[bool, typer.Option("--undo", help="Lift it again.")]
InAdvance = Annotated[
    bool, typer.Option("--in-advance", help="Accept the id of someone who has not posted yet.")
]


@members_app.command("opt-out")
def opt_out(
    ctx: typer.Context, member: Member, undo: Undo = False, in_advance: InAdvance = False
) -> None:
    """At their own wish, suggest a member to nobody."""
    community = open_community(ctx)
    community.feedback.opt_out(member, undo=undo, in_advance=in_advance)
    audited(community, "members opt-out" + " --undo" * undo, member)
    say(f"{member} is {'not ' if undo else ''}opted out.")


@members_app.command()
def bar(
    ctx: typer.Context, member: Member, undo: Undo = False, in_advance: InAdvance = False
) -> None:
    """Suggest a member and their threads to nobody, and nobody to them."""
    community = open_community(ctx)
    community.feedback.bar(member, undo=undo, in_advance=in_advance)
    audited(community, "members bar" + " --undo" * undo, member)
    say(f"{member} is {'not ' if undo else ''}barred.")


@members_app.command()
def restricted(ctx: typer.Context, as_json: Json = False) -> None:
    """List the opt-outs and bars."""
    found = open_community(ctx).feedback.restrictions()
    if as_json:
        show_json(found)
    else:
        rows = [(item.member, item.name, item.kind, f"{item.since:%Y-%m-%d}") for item in found]
        show_table(["id", "name", "restriction", "since"], rows)


@members_app.command()
def literacy(ctx: typer.Context, member: Member, as_json: Json = False) -> None:
    """Show how technically a member writes, overall and by topic."""
    profile = open_community(ctx).literacy(member)
    if as_json:
        show_json(profile)
    elif profile.technicality is None:
        say(f"{member} has written nothing in public.")
    else:
        print(
            f"Technicality {profile.technicality:.2f}, from {profile.evidence:,} words. "
            f"Their reading level in search is: {profile.prefers}."
        )
        if profile.topics:
            rows = [(t.name, f"{t.technicality:.0%}", f"{t.evidence:,}") for t in profile.topics]
            show_table(["topic", "technical words", "out of"], rows)
