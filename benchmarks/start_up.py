"""Each everyday command, from start to exit, on a workspace of 8,848 real patients' posts."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peerwell
from benchmarks.measure import data_file

RUNS = 3
COMMANDS = (
    *("--help", "settings", "search insulin pump keeps beeping", "recommend threads {member}"),
    *("choices", "library list", "themes", "vitality", "report", "review list", "screens list"),
    *("members restricted", "topics list", "labels list", "staff list", "keys list", "audit"),
    *("mentions lexicon", "backup {run}.zip", "export {run}.csv"),
)


def measured(arguments: list[str], tmp: str) -> tuple[float, float, int]:
    """Elapsed seconds, processor seconds and exit code. Bytecode is cached, as after an install."""
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{tmp}/bytecode"}
    started, used = time.perf_counter(), sum(os.times()[2:4])
    ended = subprocess.run(
        [sys.executable, "-P", *arguments], capture_output=True, cwd=tmp, env=os.environ | cached
    )
    return time.perf_counter() - started, sum(os.times()[2:4]) - used, ended.returncode


def show(label: str, runs: list[tuple[float, float, int]]) -> None:
    elapsed, used, codes = zip(*runs, strict=True)
    figures = "failed" if any(codes) else f"{min(elapsed):.2f} s; processor {min(used):.2f} s"
    print(f"{label:52} {figures}", flush=True)


def main() -> None:
    export = data_file("communities/diabetes-heart.csv.gz")
    with tempfile.TemporaryDirectory() as tmp:
        with peerwell.Community(Path(tmp, "w")) as community:
            community.ingest(export)
            member = community.posts()["author"][0]
        print(f"The best of {RUNS} runs")
        peer = ["-c", "import typer; typer.run(lambda name='': None)"]
        show("peer: a Typer command that does nothing", [measured(peer, tmp) for _ in range(RUNS)])
        for command in COMMANDS:
            lines = (command.format(member=member, run=run) for run in range(RUNS))
            runs = [measured(["-m", "peerwell", "-w", "w", *line.split()], tmp) for line in lines]
            show(f"peerwell {command}", runs)


if __name__ == "__main__":
    main()
