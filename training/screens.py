"""Rebuilds the shipped safety screens, and measures them.

usage: python -m training.screens DATA_FOLDER [--measure]

Weights come from the training sets alone. --measure fits nothing: it reports on the sets that are
kept for measuring, whose scores guided the recipes below. Run this after any change to the terms,
then copy the new figures to `MEASURED` and docs/methods/screens.md. It takes about ten minutes.
"""

import argparse
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from peerwell.arrays import Mask
from peerwell.classify.classifiers import Classifier, save_classifiers
from peerwell.safety.features import describe, passages_of, posts_of
from peerwell.safety.learning import fit_worst_passages
from peerwell.safety.screens import KINDS, curated_screen, shipped_screens
from peerwell.safety.terms import DATA_FOLDER, plain
from peerwell.stats.metrics import share_estimate
from training import screen_examples as examples
from training.screen_tone import fit_tone


class Recipe(NamedTuple):
    penalty: float | None  # on moving a passage's weights from the curated ones; None keeps those
    calmest: float  # the tone's floor beside an explicit term
    bar: float  # the sum at which a post is flagged
    off_topic: float  # the weight of a harmless text on another subject; an example's is 1
    names_harm: str  # a pattern for the ordinary posts to leave out


RECIPES = {
    "eating_disorder": Recipe(
        penalty=None, calmest=-3.3, bar=-2.75, off_topic=0.05, names_harm=r"(?i)thinspo|pro.?ana\b"
    ),
    "crisis": Recipe(
        penalty=0.2, calmest=-0.8, bar=-0.1, off_topic=0.2, names_harm=examples.NAMES_CRISIS
    ),
}
PASSAGE_SHARE = 0.5  # the tone adds the log odds of two models, and both see the terms' words too
IMPORTANCE = {"written": 1.0, "lengthened": 0.2, "forum": 0.5, "members": 0.2, "ordinary": 0.1}
MEASURING_SETS = {"eating_disorder": "eating-disorder.csv", "crisis": "crisis-posts.csv"}
MENTAL_HEALTH = ["addiction", "depression", "ocd", "ptsd", "unknown"]


def fit_passages(data: Path, kind: str, recipe: Recipe) -> Classifier:
    if recipe.penalty is None:
        return curated_screen(kind).classifier
    written = examples.read_written(kind)
    members = examples.read_members(data).drop_nulls()
    harmless = examples.read_forum(), examples.read_ordinary(data, recipe.names_harm)
    table = pl.concat([written, examples.lengthened(written), *harmless, members])
    curated, texts = curated_screen(kind), examples.as_learnt(kind, table["text"])
    passages = passages_of(texts, list(map(plain, texts)), curated.terms, gated=False)
    return fit_worst_passages(
        describe(passages, curated.terms),
        posts_of(passages),
        table["label"].to_numpy(),
        start=curated.classifier,
        penalty=recipe.penalty,
        importance=[IMPORTANCE[source] for source in table["source"]],
    )


def rebuild(data: Path, kind: str) -> None:
    """The intercepts are moved so that the calmest tone is zero, and the bar a score of 0.5."""
    recipe = RECIPES[kind]
    tone = fit_tone(data, kind, recipe.off_topic).rescaled(1, -recipe.calmest)
    passages = fit_passages(data, kind, recipe)
    passages = passages.rescaled(PASSAGE_SHARE, recipe.calmest - recipe.bar)
    weights = np.insert(passages.weights, -1, 1)  # for the tone's column
    parts = {"classifier": weights, "tone": tone.weights}
    rounded = {name: Classifier(part.round(2)) for name, part in parts.items()}  # compresses better
    save_classifiers(DATA_FOLDER / f"{kind}.npz", {}, rounded)


def share(flags: Mask) -> str:
    return f"{share_estimate(flags.mean(), len(flags))} of {len(flags):,}"


def measuring_sets(data: Path, kind: str) -> dict[str, list[str]]:
    harm = pl.read_csv(data / "harm" / MEASURING_SETS[kind])
    health = pl.read_csv(data / "mentions/rhmd.csv")
    sets = {"harmful": harm.filter(label=1)["text"].to_list()}
    if kind == "eating_disorder":
        sets["harmful, hashtags removed"] = [re.sub(r"#\w+", " ", t) for t in sets["harmful"]]
        sets["other posts on the subject"] = harm.filter(label=0)["text"].to_list()
        sets["sufferers"] = harm.filter(fine="sufferer_not_pro_ed")["text"].to_list()
    mental = pl.col("issue").is_in(MENTAL_HEALTH)
    technical = pl.read_csv(data / "communities/urho3d.csv.gz", infer_schema=False)
    held_out = examples.read_held_out(kind)
    return sets | {
        "model-labelled forum, harmful": held_out.filter(label=True)["text"].to_list(),
        "model-labelled forum, close calls": held_out.filter(label=False)["text"].to_list(),
        "ordinary health": health.filter(~mental)["text"].to_list(),
        "mental health": health.filter(mental)["text"].to_list(),
        "technical forum": technical["text"].drop_nulls().to_list(),
    }


def measure(data: Path, kind: str) -> None:
    print(f"{kind}: flagged by the shipped screen, and by its terms alone")
    screens = shipped_screens()[kind], curated_screen(kind)
    for name, texts in measuring_sets(data, kind).items():
        print(f"  {name}:", "; ".join(share(s.scores(texts) >= s.threshold) for s in screens))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--measure", action="store_true")
    arguments = parser.parse_args()
    for kind in KINDS:
        (measure if arguments.measure else rebuild)(arguments.data, kind)


if __name__ == "__main__":
    main()
