"""Rebuilds every weight of the shipped screens, then the model card's tables.

usage: python -m training.screens DATA_FOLDER [--from STEP]

Each step reads what the earlier ones saved. Only the card reads the sets that are for measuring.
It all takes about half an hour on two cores, and needs the `train` extra.
"""

import argparse
from importlib import import_module
from pathlib import Path

STEPS = ("encoder", "tone", "words", "joins", "card")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--from", dest="first", choices=STEPS, default=STEPS[0])
    parser.add_argument("--to", dest="last", choices=STEPS, default=STEPS[-1])
    arguments = parser.parse_args()
    for step in STEPS[STEPS.index(arguments.first) : STEPS.index(arguments.last) + 1]:
        print(f"== {step}", flush=True)
        import_module(f"training.screens.{step}").build(arguments.data)


if __name__ == "__main__":
    main()
