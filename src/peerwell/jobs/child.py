"""Runs a CPU-bound job in a process of its own, so that requests do not wait on the GIL."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peerwell.background import count_cores
from peerwell.errors import PeerwellError
from peerwell.records import Progress
from peerwell.store.jobs import Kind

NICENESS = 10  # not the lowest priority, since it holds the write lock now and then
_HEARTBEAT_SECONDS = 0.2
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def run_in_child(folder: Path, kind: Kind, progress: Progress) -> None:
    """`progress` is called several times a second. If it raises, the process is killed."""
    reported: dict[str, object] = {}
    latest: list[tuple[str, int, int | None]] = [("Starting", 0, None)]
    with job_process(kind, str(folder)) as child:

        def listen() -> None:
            for report in map(json.loads, child.stdout or ()):
                reported.update(report)
                latest[0] = report.get("progress", latest[0])

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        while listener.is_alive():
            progress(*latest[0])
            listener.join(_HEARTBEAT_SECONDS)
        child.wait()
    if child.returncode:
        raise failure_of(child, reported.get("error"))


@contextmanager
def job_process(*arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
    """At a low priority, with pipes to and from it. It is killed on leaving."""
    spare_cores = {"LOKY_MAX_CPU_COUNT": str(max(1, count_cores() - 1))}  # one is left for requests
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "peerwell.jobs", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**_ONE_THREAD, **os.environ, **spare_cores},
        process_group=0,  # Ctrl-C is for the server, which then stops the job
    ) as child:
        try:
            os.setpriority(os.PRIO_PROCESS, child.pid, os.nice(0) + NICENESS)
            yield child
        finally:
            child.kill()


def failure_of(child: "subprocess.Popen[bytes]", reported: object = None) -> PeerwellError:
    if child.returncode < 0:
        return PeerwellError("The system ended this job. Check that the machine has enough memory.")
    return PeerwellError(reported or "This failed. The server's log says where.")
