"""Printing the results of the commands for mentions."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from peerwell.errors import PeerwellError


@contextmanager
def printing() -> Iterator[None]:
    """Turns a failed write to stdout, as on a full disk, into one line."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # the reader has seen enough, and Typer ends quietly
    except OSError as error:
        # Or Python would try the write again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise PeerwellError(f"Cannot write the output: {error.strerror or error}.") from None
