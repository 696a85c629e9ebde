"""Rebuilds every weight of the shipped screens, then the model card's tables.

usage: python -m training.screens DATA_FOLDER [--work FOLDER --from STEP --to STEP]

Each step reads what the earlier ones saved. `--work` keeps that, real posts included, for
`--from`. Only the card reads the sets that are for measuring. It all takes about an hour on two
cores, and needs the `train` extra.
"""

from training.steps import run

if __name__ == "__main__":
    run("training.screens", ("teacher", "encoder", "words", "tone", "joins", "card"), __doc__)
