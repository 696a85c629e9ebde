"""A pass over one shard, and the ways of running many: here, on all cores, or on Dask."""

import importlib
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import as_completed
from contextlib import ExitStack
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import loky

from peerwell.background import ahead, count_cores, has_second_core
from peerwell.errors import InputError
from peerwell.imports.formats import read_export
from peerwell.mentions.scan.inputs import EXPORT, Input, Lines, open_lines
from peerwell.mentions.scan.output import piece_path, writing
from peerwell.mentions.scan.pieces import Job
from peerwell.mentions.scan.threads import with_group_names, with_threads_closed
from peerwell.records import Progress, Record

_BYTES_A_RECORD = 1 << 14  # sizes the pieces of an export: small, so that they share out evenly
_MOST_READERS = 4  # of one compressed file: each unpacks all of it, with up to 2 GB of window
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_CONNECT_SECONDS = 10
_AHEAD = 16  # blocks that are unpacked while earlier ones are searched

Task = Callable[[], None]


class Shard(NamedTuple):
    """The pieces `first`, `first + step` and so on of an input. With no step, that one alone."""

    number: int
    source: Input
    first: int = 0
    step: int = 1
    dealt: bool = False  # an export that is read here, while the workers search its records


class _PieceEnd(NamedTuple):
    piece: int
    last: bool  # of its input


def scan_shard(job: Job, shard: Shard, spare_core: bool = False) -> None:
    """Writes the shard's missing pieces. Running it twice, even at once, does no harm."""
    if shard.source.format == EXPORT:
        scan_records(job, shard.number, EXPORT, _records(job, shard.source))
        return
    writer = job.writer(shard.number, shard.source.format)
    with open_lines(shard.source) as lines, ExitStack() as stack:
        blocks = _blocks(job, shard, lines)
        if spare_core and not shard.source.seekable:  # or a thread costs more than it saves
            blocks = stack.enter_context(ahead(blocks, _AHEAD))
        for block in blocks:
            if not isinstance(block, _PieceEnd):
                writer.add_lines(block)
                continue
            if block.last:  # so that a resume need not unpack a finished file
                with writing(job.folder):
                    _end_mark(job, shard.number, block.piece).touch()
            writer.write(block.piece)


def _blocks(job: Job, shard: Shard, lines: Lines) -> Iterator[bytes | _PieceEnd | None]:
    """The lines of each missing piece, and then its end."""
    for piece in count(shard.first, shard.step) if shard.step else [shard.first]:
        if not piece_path(job.folder, shard.number, piece).exists():
            yield from lines.between(piece * job.piece_bytes, (piece + 1) * job.piece_bytes)
            yield _PieceEnd(piece, lines.ended)
            if lines.ended:
                return


def scan_records(job: Job, number: int, source: str, records: Iterable[Record]) -> None:
    for task in _record_tasks(job, number, source, records):
        task()


def _records(job: Job, source: Input) -> Iterator[Record]:
    read = partial(read_export, source.memory or source.path, job.read_options)
    return with_group_names(with_threads_closed(read))


def _record_tasks(job: Job, number: int, source: str, records: Iterable[Record]) -> Iterator[Task]:
    """One for each missing piece."""
    rest = iter(records)
    for piece in count():
        if not (batch := list(islice(rest, 1 + job.piece_bytes // _BYTES_A_RECORD))):
            return
        if not piece_path(job.folder, number, piece).exists():
            yield partial(_write_records, job, number, source, piece, batch)


def _write_records(job: Job, number: int, source: str, piece: int, batch: list[Record]) -> None:
    writer = job.writer(number, source)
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
        share = round(workers * source.size / max(total, 1))
        if source.seekable:
            pieces = range(-(-source.size // job.piece_bytes))
            missing = (
                piece for piece in pieces if not piece_path(job.folder, number, piece).exists()
            )
            shards += [Shard(number, source, piece, 0) for piece in missing]
        elif source.format == EXPORT:
            shards.append(Shard(number, source, dealt=share > 1))
        elif source.size < job.piece_bytes // 4:
            shards.append(Shard(number, source))
        else:
            readers = min(max(share, 1), _MOST_READERS)
            shards += [Shard(number, source, first, readers) for first in range(readers)]
    return shards


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and (workers < 1 or scheduler):
        raise InputError("--workers must be 1 or more, and does not go with --scheduler.")


def run(
    job: Job, inputs: list[Input], workers: int | None, scheduler: str | None, progress: Progress
) -> None:
    steps = _on_dask(job, inputs, scheduler) if scheduler else _locally(job, inputs, workers)
    for done, total in steps:
        progress("Scanning", done, total)


def _spread(
    job: Job,
    shards: list[Shard],
    workers: int,
    submit: Callable[[Task], Any],
    as_done: Callable[[list[Any]], Iterable[Any]],
    dealer_works: bool = False,
) -> Iterator[tuple[int, int]]:
    """Yields how many tasks are done, and of how many. `submit` gives a future."""
    yield 0, len(shards)
    futures = [submit(partial(scan_shard, job, shard)) for shard in shards if not shard.dealt]
    waiting: deque[Any] = deque()
    for shard in (shard for shard in shards if shard.dealt):
        for task in _record_tasks(job, shard.number, EXPORT, _records(job, shard.source)):
            if dealer_works and sum(not it.done() for it in waiting) >= 2 * workers:
                task()
            else:
                waiting.append(submit(task))
            if len(waiting) > 4 * workers:  # or the whole export would pile up in memory
                waiting.popleft().result()
    futures += waiting
    for done, future in enumerate(as_done(futures), 1):
        future.result()
        yield done, len(futures)


def _locally(job: Job, inputs: list[Input], workers: int | None) -> Iterator[tuple[int, int]]:
    if workers is None:  # starting workers takes longer than scanning a little
        workers = count_cores() if sum(each.size for each in inputs) > 2_000_000 else 1
    shards = plan(job, inputs, workers)
    if not any(shard.dealt for shard in shards):
        workers = min(workers, len(shards))
    if workers <= 1:
        yield 0, len(shards)
        for done, shard in enumerate(shards, 1):
            scan_shard(job, shard, has_second_core())
            yield done, len(shards)
        return
    # This process has loaded all that a worker needs, so it takes the place of one.
    dealer_works = all(shard.dealt for shard in shards)
    workers -= dealer_works
    pool = loky.get_reusable_executor(
        workers, initializer=_end_with, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    try:
        yield from _spread(job, shards, workers, pool.submit, as_completed, dealer_works)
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


def _on_dask(job: Job, inputs: list[Input], address: str) -> Iterator[tuple[int, int]]:
    """Dask gives the shards of a worker that dies to another."""
    try:
        distributed = importlib.import_module("distributed")  # optional, and largely untyped
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'peerwell[dask]'.") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from None
    with client:
        workers = max(sum(client.nthreads().values()), 1)
        submit = partial(client.submit, pure=False)
        as_done = partial(distributed.as_completed, loop=client.loop)
        try:
            yield from _spread(job, plan(job, inputs, workers), workers, submit, as_done)
        except distributed.KilledWorker:
            raise InputError(
                "Dask's workers keep dying on one shard. Give them more memory, and run the scan "
                "again: it resumes."
            ) from None
