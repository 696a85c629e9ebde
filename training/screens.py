"""Rebuilds the shipped safety screens, and measures them.

usage: python -m training.screens DATA_FOLDER [--measure]

Weights and thresholds come from the training sets alone. --measure fits nothing: it reports on the
sets that are kept for measuring.
"""

import argparse
import json
import re
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import binomtest

from peerwell.arrays import Mask
from peerwell.labels.classifiers import Classifier, save_classifiers
from peerwell.metrics import Estimate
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
IMPORTANCE = {"written": 1.0, "members": 0.5, "ordinary": 0.3}
PENALTY, FOLDS = 0.1, 4
THRESHOLDS = {"eating_disorder": 0.5, "crisis": 0.5}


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
        *(text for path in sorted(EXAMPLES.glob("mentions/*.txt")) for _, text in lines_of(path)),
    ]
    table = pl.DataFrame({"text": texts}).filter(~pl.col("text").str.contains(MAY_BE_HARMFUL[kind]))
    return table.with_columns(label=False, source=pl.lit("ordinary"))


def read_members(data: Path) -> pl.DataFrame:
    """Without the middle grade, whose members show signs of risk but no suicidal thoughts."""
    table = pl.read_csv(data / "harm/crisis-members.csv")
    clear = table.filter(pl.col("fine").str.to_lowercase() != "indicator")
    return clear.select("text", label=pl.col("label") == 1, source=pl.lit("members"))


def share(flags: Mask) -> str:
    interval = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{Estimate(flags.mean(), *interval)} of {len(flags):,}"


def rebuild(data: Path, kind: str) -> None:
    extra = [read_members(data)] if kind == "crisis" else []
    table = pl.concat([read_written(kind), read_ordinary(data, kind), *extra])
    curated, texts = curated_screen(kind), table["text"].to_list()
    passages = passages_of(texts, list(map(plain, texts)), curated.terms, gated=True)
    rows, posts = describe(passages, curated.terms), np.array([each.post for each in passages])
    labels, sources = table["label"].to_numpy(), table["source"].to_numpy()
    importance = np.array([IMPORTANCE[source] for source in sources])

    def fit(chosen: Mask) -> Classifier:
        return fit_worst_passages(
            rows[chosen],
            posts[chosen],
            labels,
            start=curated.classifier,
            penalty=PENALTY,
            importance=importance,
        )

    folds = np.array([zlib.crc32(text.encode()) % FOLDS for text in texts])[posts]
    scores = np.zeros(len(texts))
    for fold in range(FOLDS):
        out = folds == fold
        np.maximum.at(scores, posts[out], fit(~out).probabilities(rows[out]))
    print(f"{kind}: flagged when held out")
    for source, label in table["source", "label"].unique(maintain_order=True).rows():
        chosen = (sources == source) & (labels == label)
        print(f"  {source}, label {label:d}: {share(scores[chosen] >= THRESHOLDS[kind])}")
    rounded = Classifier(fit(np.ones(len(posts), bool)).weights.round(2))  # compresses far better
    manifest = {"threshold": THRESHOLDS[kind], "groups": list(curated.terms.groups)}
    save_classifiers(DATA_FOLDER / f"{kind}.npz", manifest, {kind: rounded})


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
