"""What the benchmarks share."""

import os
import resource
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

DATA = Path(os.environ.get("PEERWELL_DATA", Path(__file__).resolve().parents[2] / "shared/data"))


def data_file(name: str) -> Path:
    """A public data set. Without it, the benchmark ends with a note."""
    if not (DATA / name).exists():
        print(f"Skipped: {name} is not in {DATA}. PEERWELL_DATA names the folder.")
        sys.exit(0)
    return DATA / name


def timed(label: str, work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    seconds = time.perf_counter() - started
    print(f"{label:52} {seconds:9.3f} s", flush=True)
    return seconds


def latency(label: str, work: Callable[[Any], Any], inputs: Iterable[Any]) -> None:
    seconds = []
    for item in inputs:
        started = time.perf_counter()
        work(item)
        seconds.append(time.perf_counter() - started)
    median, p95 = 1000 * np.percentile(seconds, [50, 95])
    print(f"{label:52} {median:9.1f} ms median, {p95:.1f} ms p95", flush=True)


def peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
