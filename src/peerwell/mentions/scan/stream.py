"""The scan of a live stream, which is written out every few seconds."""

import queue
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import IO

from peerwell.errors import InputError
from peerwell.mentions.scan.inputs import SNIFFED_BYTES, find_inputs
from peerwell.mentions.scan.output import piece_path
from peerwell.mentions.scan.pieces import Job
from peerwell.mentions.scan.shards import Shard, scan_shard
from peerwell.sources import limits
from peerwell.sources.social import sniff

FLUSH_SECONDS = 2.0


def scan_live(job: Job, stream: IO[bytes]) -> None:
    """Ends with the stream, or at Ctrl-C. After a kill, it adds to the pieces that are there."""
    arrivals, start = _arrivals(stream), b""
    for chunk in arrivals:
        start += chunk
        if sniff(start) or len(start) > SNIFFED_BYTES:
            break
    if not start.strip():
        raise InputError("Nothing came on standard input. Pipe in posts, or name files.")
    if (found := sniff(start)) is None:
        _scan_copy(job, start, arrivals)
        return
    writer = job.writer(0, found.name)
    pieces = (piece for piece in count() if not piece_path(job.folder, 0, piece).exists())
    unwritten, due = 0, time.monotonic() + FLUSH_SECONDS
    with suppress(KeyboardInterrupt):
        for block in _whole_lines(start, arrivals):
            writer.add_lines(block)
            unwritten += 1 if block is None else len(block)
            if unwritten >= job.piece_bytes or (unwritten and time.monotonic() >= due):
                writer.write(next(pieces))
                unwritten, due = 0, time.monotonic() + FLUSH_SECONDS
    writer.check_language()  # the first piece of a slow stream holds too few posts to tell
    writer.write(next(pieces))


def _arrivals(stream: IO[bytes]) -> Iterator[bytes]:
    """Bytes as they come, and empty ones while the stream is quiet."""
    waiting: queue.Queue[bytes | Exception] = queue.Queue(maxsize=16)
    read = getattr(stream, "read1", stream.read)

    def pump() -> None:
        try:
            while chunk := read(SNIFFED_BYTES):
                waiting.put(chunk)
            waiting.put(b"")
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=pump, daemon=True).start()
    while True:
        try:
            arrived = waiting.get(timeout=FLUSH_SECONDS / 4)
        except queue.Empty:
            yield b""
            continue
        if isinstance(arrived, Exception):
            raise InputError(f"The stream broke off: {arrived}. Run the scan again to add to it.")
        if not arrived:
            return
        yield arrived


def _whole_lines(start: bytes, arrivals: Iterator[bytes]) -> Iterator[bytes | None]:
    """As `Lines.between`, but without waiting for the rest of a line."""
    held, overlong = bytearray(), False
    for chunk in chain([start], arrivals):
        if overlong:
            _, ending, chunk = chunk.partition(b"\n")
            overlong = not ending
        cut = chunk.rfind(b"\n") + 1
        yield bytes(held) + chunk[:cut] if cut else b""
        if cut:
            held.clear()
        held += chunk[cut:]
        if len(held) > limits.LINE_CHARACTERS:
            held, overlong = bytearray(), True
            yield None
    if held:
        yield bytes(held) + b"\n"


def _scan_copy(job: Job, start: bytes, arrivals: Iterator[bytes]) -> None:
    """A table or a compressed archive is no live stream, and its readers need a file."""
    if piece_path(job.folder, 0, 0).exists():
        raise InputError("A piped table or archive cannot be resumed. Give a new --out folder.")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "standard input")
        with copy.open("wb") as file:
            file.writelines(chain([start], arrivals))
        scan_shard(job, Shard(0, find_inputs([copy])[0]))
