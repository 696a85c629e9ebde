"""The command line of a rebuild, whose steps are modules with `build(data, work)`."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory


def run(package: str, steps: Sequence[str], description: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--from", dest="first", choices=steps, default=steps[0])
    parser.add_argument("--to", dest="last", choices=steps, default=steps[-1])
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        for step in steps[steps.index(arguments.first) : steps.index(arguments.last) + 1]:
            print(f"== {step}", flush=True)
            import_module(f"{package}.{step}").build(arguments.data, work)
