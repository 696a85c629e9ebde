"""The `themes` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, open_community, progress_bar, say, show_json, show_table

if TYPE_CHECKING:
    from peerwell.themes.facade import Question

_WHY_NONE = {
    "empty": "There are no threads yet. Run `peerwell import` first.",
    "small": "There are too few threads for themes.",
    "no model": "Themes need an embedding model, and the embedding_model setting is empty.",
    "embedding": "Some threads have no vectors yet, and are left out. Run `peerwell embed`.",
}


def themes(
    ctx: typer.Context,
    asked: Annotated[
        bool, typer.Option("--asked", help="List the questions that keep coming back.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List what members talk about, with the rising themes first."""
    community = open_community(ctx)
    with progress_bar() as progress:
        found = community.themes(progress)
    questions = community.subjects.most_asked() if asked else []
    if as_json:
        show_json(questions if asked else found)
        return
    if questions:
        show_table(("Question", "Members", "Answered", "Library"), map(_question_row, questions))
    elif found and not asked:
        rows = [
            (it.name, "rising" * it.rising, len(it.threads), it.history[-1], it.answered)
            for it in found
        ]
        show_table(("Theme", "Trend", "Threads", "Last 4 weeks", "Answered"), rows)
    if reason := _WHY_NONE.get(community.subjects.status().state):
        say(reason)
    elif not (questions if asked else found):
        say("None were found.")


def _question_row(question: "Question") -> tuple[object, ...]:
    otherwise = f"perhaps: {question.related.title}" if question.related else "no page found"
    page = question.page.title if question.page else otherwise
    return question.title, question.members, f"{question.answered} of {len(question.threads)}", page
