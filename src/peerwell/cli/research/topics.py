"""Commands for the topic models."""

from typing import Annotated

import typer

from peerwell.cli.console import Json, open_community, progress_bar, say, show_json, show_table

Number = Annotated[
    int | None, typer.Option("--topics", help="How many. Default: one for 30 texts, up to 160.")
]
Vocabulary = Annotated[
    str, typer.Option(metavar="turns|salience", help="How words are chosen across collections.")
]

topics_app = typer.Typer(no_args_is_help=True, help="Find topics, in lay and technical words.")


@topics_app.command()
def fit(ctx: typer.Context, topics: Number = None, vocabulary: Vocabulary = "turns") -> None:
    """Fit the topic models to the posts and the library."""
    community = open_community(ctx)
    with progress_bar() as progress:
        community.fit_topics(progress, topics, vocabulary)
    say(f"Found {len(community.topics())} topics. `peerwell topics list` shows them.")


@topics_app.command("list")
def list_topics(ctx: typer.Context, as_json: Json = False) -> None:
    """List the topics, the most telling first."""
    topics = open_community(ctx).topics()
    if as_json:
        show_json(topics)
    elif topics:
        rows = [
            (topic.number, f"{topic.share:.1%}", f"{topic.technicality:.2f}",
             " ".join(topic.lay_words), " ".join(topic.technical_words))
            for topic in topics
        ]  # fmt: skip
        show_table(["topic", "share", "technicality", "lay words", "technical words"], rows)
    if not topics:
        say("The topics have not been fitted. Run `peerwell topics fit` first.")
