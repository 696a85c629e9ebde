"""Commands for personal health mentions."""

from pathlib import Path
from typing import Annotated

import typer

from peerwell.cli.console import Json, show_json, show_table

LexiconFile = Annotated[
    Path | None, typer.Option("--lexicon", help="Your own issues and terms, as a TOML file.")
]

mentions_app = typer.Typer(no_args_is_help=True, help="Find who discloses which health issue.")


@mentions_app.command()
def lexicon(
    file: LexiconFile = None,
    toml: Annotated[bool, typer.Option("--toml", help="Print the file, to edit a copy.")] = False,
    as_json: Json = False,
) -> None:
    """List the health issues that a scan looks for, and their terms."""
    from peerwell.mentions.lexicon import SHIPPED, Lexicon

    loaded = Lexicon.load(file or SHIPPED)
    terms = {
        issue: [term.text for term in loaded.terms if term.issue == issue]
        for issue in loaded.issues
    }
    if toml:
        typer.echo((file or SHIPPED).read_bytes(), nl=False)
    elif as_json:
        show_json(terms)
    else:
        show_table(["issue", "terms"], [(issue, ", ".join(terms[issue])) for issue in terms])
