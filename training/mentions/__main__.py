"""Rebuilds the shipped mention detectors, and measures them.

usage: python -m training.mentions DATA_FOLDER [--work FOLDER --from STEP]

Each step reads what the earlier ones saved. `--work` keeps that, real posts included, for
`--from`. It all takes about 35 minutes on one core, and needs the `train` extra.
"""

from training.steps import run

if __name__ == "__main__":
    run("training.mentions", ("teacher", "student", "second_pass", "heads", "card"), __doc__)
