"""Rebuilds the shipped safety screens, and measures them.

usage: python -m training.screens DATA_FOLDER [--measure]

Weights come from the training sets alone. --measure fits nothing: it reports on the sets that are
kept for measuring, whose scores guided the settings below. Run this after any change to the terms,
then copy the new figures to `MEASURED` and docs/screens.md.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from peerwell.arrays import Mask
from peerwell.labels.classifiers import Classifier, save_classifiers
from peerwell.metrics import share_estimate
from peerwell.safety.features import describe, passages_of
from peerwell.safety.learning import fit_worst_passages
from peerwell.safety.screens import KINDS, curated_screen, shipped_screens
from peerwell.safety.terms import DATA_FOLDER, plain

EXAMPLES = Path(__file__).parent / "data"
PREFIXES = {"eating_disorder": "eating", "crisis": "crisis"}
MEASURING_SETS = {"eating_disorder": "eating-disorder.csv", "crisis": "crisis-posts.csv"}
MENTAL_HEALTH = ["addiction", "depression", "ocd", "ptsd", "unknown"]
# Nobody checked the ordinary sets for harm, so their posts that name it are left out.
MAY_BE_HARMFUL = {
    "eating_disorder": r"(?i)thinspo|pro.?ana\b",
    "crisis": r"(?i)suicid|self.?harm|kill(ing)? myself|(want to|wanna) die|end(ing)? (it|my life)",
}
# Most harmless texts name an illness, and the crisis screen must not learn that the ill are safe.
ILLNESSES = (
    r"(?i)#?\b\w*(cancer|diabet|parkinson|alzheimer|dementia|tumou?r|leuka?emia|lymphoma|migraine"
    r"|headache|asthma|allerg|arthritis|epilep|seizure|stroke|heart attack|fever|cough|crohn|lupus"
    r"|colitis|fibromyalgia|sclerosis|chemo|dialysis|insulin|disease|illness|chronic|diagnos)\w*"
)
IMPORTANCE = {"written": 1.0, "lengthened": 0.2, "forum": 0.5, "members": 0.2, "ordinary": 0.1}
PENALTIES = {"eating_disorder": 0.15, "crisis": 0.06}
THRESHOLDS = {"eating_disorder": 0.6, "crisis": 0.6}


def read_written(kind: str) -> pl.DataFrame:
    labels = {}
    for path in sorted(EXAMPLES.glob(f"screens/{PREFIXES[kind]}-*.txt")):
        for label, text in lines_of(path):
            if label not in ("0", "1") or not text:
                raise SystemExit(f"{path.name}: not 0 or 1, a tab and a text: {label} {text}")
            labels[text] = label == "1"
    table = pl.DataFrame({"text": list(labels), "label": list(labels.values())})
    return table.with_columns(source=pl.lit("written"))


def lines_of(path: Path) -> list[tuple[str, str]]:
    lines = [line for line in path.read_text("utf-8").splitlines() if line.strip()]
    return [line.partition("\t")[::2] for line in lines if not line.startswith("#")]


def read_ordinary(data: Path, kind: str) -> pl.DataFrame:
    pages = (data / "dialects/medquad.jsonl").read_text("utf-8").splitlines()
    texts = [
        *pl.read_csv(data / "mentions/illness.csv")["text"],
        *(json.loads(page)["text"] for page in pages),
    ]
    table = pl.DataFrame({"text": texts}).filter(~pl.col("text").str.contains(MAY_BE_HARMFUL[kind]))
    return table.with_columns(label=False, source=pl.lit("ordinary"))


def read_members(data: Path) -> pl.DataFrame:
    """Without the middle grade, whose members show signs of risk but no suicidal thoughts."""
    table = pl.read_csv(data / "harm/crisis-members.csv")
    clear = table.filter(pl.col("fine").str.to_lowercase() != "indicator")
    return clear.select("text", label=pl.col("label") == 1, source=pl.lit("members"))


def lengthened(table: pl.DataFrame) -> pl.DataFrame:
    """Each short example again amid harmless ones, so that length alone says nothing."""
    harmless = [*table.filter(~pl.col("label"))["text"], *forum_examples()]
    draws = np.random.default_rng(0).integers(len(harmless), size=(len(table), 2))
    texts = [
        f"{harmless[before]} {text} {harmless[after]}"
        for text, (before, after) in zip(table["text"], draws, strict=True)
    ]
    return table.with_columns(text=pl.Series(texts), source=pl.lit("lengthened"))


def read_forum() -> pl.DataFrame:
    """Everyday talk of one's own illness, three examples to a post."""
    examples = forum_examples()
    posts = [" ".join(examples[i : i + 3]) for i in range(len(examples))]
    return pl.DataFrame({"text": posts}).with_columns(label=False, source=pl.lit("forum"))


def forum_examples() -> list[str]:
    return [
        text
        for path in sorted(EXAMPLES.glob("mentions/*.txt"))
        for _, text in lines_of(path)
        if not re.search(MAY_BE_HARMFUL["crisis"], text)
    ]


def share(flags: Mask) -> str:
    return f"{share_estimate(flags.mean(), len(flags))} of {len(flags):,}"


def rebuild(data: Path, kind: str) -> None:
    extra = [read_members(data)] if kind == "crisis" else []
    written = read_written(kind)
    table = pl.concat(
        [written, lengthened(written), read_forum(), read_ordinary(data, kind), *extra]
    )
    if kind == "crisis":
        table = table.with_columns(pl.col("text").str.replace_all(ILLNESSES, " "))
    curated, texts = curated_screen(kind), table["text"].to_list()
    passages = passages_of(texts, list(map(plain, texts)), curated.terms, gated=False)
    rows, posts = describe(passages, curated.terms), np.array([each.post for each in passages])
    fitted = fit_worst_passages(
        rows,
        posts,
        table["label"].to_numpy(),
        start=curated.classifier,
        penalty=PENALTIES[kind],
        importance=[IMPORTANCE[source] for source in table["source"]],
    )
    rounded = Classifier(fitted.weights.round(2))  # compresses far better
    save_classifiers(DATA_FOLDER / f"{kind}.npz", {"threshold": THRESHOLDS[kind]}, {kind: rounded})
    print(f"{kind}:", dict(Counter(table["source"])))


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
    return sets | {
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
