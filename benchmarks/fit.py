"""The fit on real communities, as a call and as a command, beside a plain SQLite full-text load."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import peerwell
from benchmarks.first_import import load_into_fts5
from benchmarks.measure import data_file

COMMUNITIES = ("quantum", "diabetes-heart", "urho3d", "travel")


def processor_seconds() -> float:
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


def report(label: str, work: Callable[[], object]) -> None:
    started, used = time.perf_counter(), processor_seconds()
    work()
    elapsed, used = time.perf_counter() - started, processor_seconds() - used
    print(f"{label:44} {elapsed:7.2f} s elapsed, {used:6.2f} s of processor time", flush=True)


def main() -> None:
    for name in sys.argv[1:] or COMMUNITIES:
        export = data_file(f"communities/{name}.csv.gz")
        with tempfile.TemporaryDirectory() as tmp:
            report(
                f"{name}: peer, rows into SQLite FTS5", partial(load_into_fts5, export, Path(tmp))
            )
            with peerwell.Community(Path(tmp, "w")) as community:
                community.ingest(export)
                report(f"{name}: Community.fit, the first", community.fit)
            command = [sys.executable, "-m", "peerwell", "-w", str(Path(tmp, "w")), "fit"]
            run = partial(subprocess.run, command, check=True, capture_output=True)
            report(f"{name}: peerwell fit", run)


if __name__ == "__main__":
    main()
