"""The command line: parse, call the Python API, show. Heavy libraries load inside commands."""

import gc
import io
import os
import sys

from peerwell.errors import PeerwellError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, imports spend a tenth of their time so


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        _run()
    finally:
        gc.freeze()  # or Python looks through every module for cycles as it exits


def _run() -> None:
    from peerwell.cli.app import app
    from peerwell.cli.console import say

    _write_any_letter()
    try:
        try:
            app(prog_name="peerwell")
        finally:
            sys.stdout.flush()  # so that a full disk is reported here
    except PeerwellError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python tries the write again as it exits
        if not isinstance(error, BrokenPipeError):  # its reader has seen enough
            where = f"{error.filename}: " if error.filename else ""
            say(f"Error: {where}{error.strerror or error}.")
        sys.exit(1)


def _write_any_letter() -> None:
    """A file or pipe gets UTF-8. A terminal that lacks a letter shows "?" in its place."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="replace")
