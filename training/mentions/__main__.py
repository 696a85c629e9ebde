"""Rebuilds the shipped mention detectors, and measures them.

usage: python -m training.mentions DATA_FOLDER [--work FOLDER --from STEP]

Each step reads what the earlier ones saved. `--work` keeps that, real posts included, for
`--from`. It all takes about 35 minutes on one core, and needs the `train` extra.
"""

import argparse
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

STEPS = ("teacher", "student", "second_pass", "heads", "card")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--from", dest="first", choices=STEPS, default=STEPS[0])
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        for step in STEPS[STEPS.index(arguments.first) :]:
            print(f"== {step}", flush=True)
            import_module(f"training.mentions.{step}").build(arguments.data, work)


if __name__ == "__main__":
    main()
