"""The scan of one shard, and the ways of running many: here, on all cores, or on Dask."""

import importlib
import os
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import as_completed
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import loky

from peerwell.errors import InputError
from peerwell.imports.formats import read_export
from peerwell.mentions.scan.inputs import EXPORT, Input, open_lines
from peerwell.mentions.scan.output import piece_path, writing
from peerwell.mentions.scan.pieces import Job, PieceWriter
from peerwell.mentions.scan.threads import with_threads_closed
from peerwell.records import Record

_BYTES_A_RECORD = 2048  # sizes the pieces of an input that is read as records
_MOST_READERS = 4  # of one compressed file: each unpacks all of it, with up to 2 GB of window
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_CONNECT_SECONDS = 10


class Shard(NamedTuple):
    """The pieces `first`, `first + step` and so on of an input. With no step, that one alone."""

    number: int
    source: Input
    first: int = 0
    step: int = 1


def scan_shard(job: Job, shard: Shard) -> None:
    """Writes the shard's missing pieces. Running it twice, even at once, does no harm."""
    if shard.source.format == EXPORT:
        records = with_threads_closed(lambda: read_export(shard.source.path, job.read_options))
        scan_records(job, shard.number, EXPORT, records)
        return
    writer = PieceWriter(job, shard.number, shard.source.format)
    with open_lines(shard.source) as lines:
        for piece in count(shard.first, shard.step) if shard.step else [shard.first]:
            if piece_path(job.folder, shard.number, piece).exists():
                continue
            for block in lines.between(piece * job.piece_bytes, (piece + 1) * job.piece_bytes):
                writer.add_lines(block)
            if lines.ended:  # so that a resume need not unpack a finished file
                with writing(job.folder):
                    _end_mark(job, shard.number, piece).touch()
            writer.write(piece)
            if lines.ended:
                return


def scan_records(job: Job, number: int, source: str, records: Iterable[Record]) -> None:
    writer, rest = PieceWriter(job, number, source), iter(records)
    for piece in count():
        if not (batch := list(islice(rest, 1 + job.piece_bytes // _BYTES_A_RECORD))):
            return
        if not piece_path(job.folder, number, piece).exists():
            writer.add_records(batch)
            writer.write(piece)


def _end_mark(job: Job, number: int, piece: int) -> Path:
    return piece_path(job.folder, number, piece).with_suffix(".last")


def _is_finished(job: Job, number: int) -> bool:
    for piece in count():
        if not piece_path(job.folder, number, piece).exists():
            break
        if _end_mark(job, number, piece).exists():
            return True
    return False


def plan(job: Job, inputs: list[Input], workers: int) -> list[Shard]:
    """What is left to do, the longest shards first."""
    left = [(number, each) for number, each in enumerate(inputs) if not _is_finished(job, number)]
    total = sum(each.size for _, each in left)
    shards = []
    for number, source in sorted(left, key=lambda pair: (pair[1].seekable, -pair[1].size)):
        if source.seekable:
            pieces = range(-(-source.size // job.piece_bytes))
            missing = (
                piece for piece in pieces if not piece_path(job.folder, number, piece).exists()
            )
            shards += [Shard(number, source, piece, 0) for piece in missing]
        elif source.format == EXPORT or source.size < job.piece_bytes // 4:
            shards.append(Shard(number, source))
        else:
            readers = min(max(round(workers * source.size / total), 1), _MOST_READERS)
            shards += [Shard(number, source, first, readers) for first in range(readers)]
    return shards


def run_locally(job: Job, inputs: list[Input], workers: int | None) -> Iterator[tuple[int, int]]:
    """Yields how many shards are done, and of how many."""
    if workers is None:  # starting workers takes longer than scanning a little
        workers = loky.cpu_count() if sum(each.size for each in inputs) > 2_000_000 else 1
    shards = plan(job, inputs, workers)
    yield 0, len(shards)
    if min(workers, len(shards)) <= 1:
        for done, shard in enumerate(shards, 1):
            scan_shard(job, shard)
            yield done, len(shards)
        return
    pool = loky.get_reusable_executor(
        min(workers, len(shards)), initializer=_end_with, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    try:
        futures = [pool.submit(scan_shard, job, shard) for shard in shards]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            yield done, len(shards)
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, loky.BrokenProcessPool):
            raise InputError(
                "A worker was killed, perhaps for lack of memory. Run the scan again with fewer "
                "--workers: it resumes."
            ) from None
        raise


def _end_with(parent: int) -> None:
    """A worker must not outlive a scan that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def run_on_dask(job: Job, inputs: list[Input], address: str) -> Iterator[tuple[int, int]]:
    """As `run_locally`. Dask gives the shards of a worker that dies to another."""
    try:
        distributed = importlib.import_module("distributed")  # optional, and largely untyped
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'peerwell[dask]'.") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from None
    with client:
        shards = plan(job, inputs, sum(client.nthreads().values()))
        yield 0, len(shards)
        futures = [client.submit(scan_shard, job, shard, pure=False) for shard in shards]
        try:
            for done, future in enumerate(distributed.as_completed(futures, loop=client.loop), 1):
                future.result()
                yield done, len(shards)
        except distributed.KilledWorker:
            raise InputError(
                "Dask's workers keep dying on one shard. Give them more memory, and run the scan "
                "again: it resumes."
            ) from None
