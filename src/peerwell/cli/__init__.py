"""The command line: parse, call the Python API, show. Heavy libraries load inside commands."""

import sys

from peerwell.errors import PeerwellError


def main() -> None:
    from peerwell.cli.app import app
    from peerwell.cli.console import say

    try:
        app(prog_name="peerwell")
    except PeerwellError as error:
        say(f"Error: {error}")
        sys.exit(1)
