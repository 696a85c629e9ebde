"""Rebuilds the shipped mention detectors, and measures them on issues that they have not seen.

usage: python -m training.mentions ILLNESS.csv (it needs the `train` extra)
"""

import sys
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from peerwell.arrays import Floats, Mask
from peerwell.classify.classifiers import Classifier, Rows, fit_classifier
from peerwell.mentions.detection import RECIPES, SHIPPED_FOLDER, Detector
from peerwell.mentions.features import ADAPTER, describe
from peerwell.mentions.lexicon import Lexicon
from peerwell.mentions.passages import Passage, marked_tokens, passages, spoken, term_spans
from peerwell.stats.metrics import bootstrap

EXAMPLES = Path(__file__).parent / "data" / "mentions"
PERSONAL = ("self", "other")
KINDS = (*PERSONAL, "metaphor", "viewpoint", "worry", "negated", "none")
TWEET_ISSUES = {"alzheimer": "alzheimer's", "parkinson": "parkinson's"}
# Each kind of negative gets a linear model of its own, and a shift in log odds. Worry and
# negation are far commoner among the written examples than in real posts.
NEGATIVES = {
    ("metaphor", "non_health"): 0.0,
    ("viewpoint", "none", "awareness"): 0.0,
    ("worry", "negated"): 1.5,
}
EPOCHS = 3
UNMARKED_ONE_IN = 5
PENALTY = 0.5
FOLDS = 4
RESAMPLES = 200


def read_tweets(path: str) -> pl.DataFrame:
    issue = pl.col("issue").replace(TWEET_ISSUES)
    return pl.read_csv(path).select("text", issue, kind="fine", written=False, marked=True)


def read_written() -> pl.DataFrame:
    """Some examples come a second time unmarked, as a condition outside the lexicon would."""
    kinds = {}
    for path in sorted(EXAMPLES.glob("*.txt")):
        for line in path.read_text("utf-8").splitlines():
            if line.strip() and not line.startswith("#"):
                kind, _, text = line.partition("\t")
                if kind not in KINDS or not text:
                    raise SystemExit(f"{path.name}: not a label, a tab and a text: {line}")
                kinds[text] = kind
    rows = []
    for text, kind in kinds.items():
        found = Lexicon.shipped().find(text)
        issue = found[0].issue if found else ""
        rows.append((text, issue, kind, True, True))
        if found and zlib.crc32(text.encode()) % UNMARKED_ONE_IN == 0:
            rows.append((text, issue, kind, True, False))
    return pl.DataFrame(rows, ["text", "issue", "kind", "written", "marked"], orient="row")


def passage_of(text: str, marked: bool) -> Passage:
    spans = term_spans(text, None, Lexicon.shipped()) if marked else []
    return passages(marked_tokens(text, spans))[0]


def of_kind(table: pl.DataFrame, kinds: Sequence[str]) -> Mask:
    return table["kind"].is_in(kinds).to_numpy()


def fit_personal(rows: Rows, table: pl.DataFrame, chosen: Mask) -> Classifier:
    personal, parts = of_kind(table, PERSONAL), []
    for kinds, shift in NEGATIVES.items():
        used = chosen & (personal | of_kind(table, kinds))
        parts.append(fit_classifier(rows[used], personal[used], penalty=PENALTY).rescaled(1, shift))
    return Classifier(np.array([part.weights for part in parts]))


def fit_other(rows: Rows, table: pl.DataFrame, chosen: Mask) -> Classifier:
    return fit_classifier(rows[chosen], of_kind(table, ["other"])[chosen], penalty=PENALTY)


def naming(table: pl.DataFrame, issues: set[str]) -> Mask:
    """The rows that are filed under one of the issues, or name one anywhere."""
    find = Lexicon.shipped().find
    posts = table["text", "issue"].rows()
    named = ({issue, *(match.issue for match in find(text))} for text, issue in posts)
    return np.array([bool(found & issues) for found in named])


def tunes_encoder(table: pl.DataFrame) -> Mask:
    """The encoder meets no issue of the tweets, so that leaving one out is a fair test."""
    tweeted = set(table.filter(~pl.col("written"))["issue"])
    return table["written"].to_numpy() & ~naming(table, tweeted)


def tune_encoder(table: pl.DataFrame) -> None:
    from training.adapter import Tuning, tune

    groups = [("self",), ("other",), *NEGATIVES]
    classes = {kind: number for number, kinds in enumerate(groups) for kind in kinds}
    examples = table.filter(tunes_encoder(table))
    parts = [passage_of(text, marked) for text, marked in examples["text", "marked"].rows()]
    texts, spans = zip(*map(spoken, parts), strict=True)
    targets = [classes[kind] for kind in examples["kind"]]
    tune(ADAPTER, texts, targets, Tuning(EPOCHS), spans, lengths=list(map(len, parts)))


def folds_by_issue(table: pl.DataFrame) -> list[tuple[Mask, Mask]]:
    """Rows to train on and to test. A fold leaves out one tweet issue and a share of the rest."""
    tweeted = sorted(set(table.filter(~pl.col("written"))["issue"]))
    issues = tweeted + sorted(set(table["issue"]) - set(tweeted))
    left_out = [issues[fold::FOLDS] for fold in range(FOLDS)]
    return [(~naming(table, set(out)), table["issue"].is_in(out).to_numpy()) for out in left_out]


def auprc(labels: Mask, scores: Floats) -> str:
    area = bootstrap(average_precision_score, labels, scores, resamples=RESAMPLES)
    return f"{area}, base rate {labels.mean():.3f}"


def fit_and_report(
    fit: Callable[[Mask], Classifier], rows: Rows, table: pl.DataFrame, labels: Mask, among: Mask
) -> Classifier:
    """Fits on the rows `among`, and calibrates on scores for issues that were left out."""
    held_out = np.zeros(len(table))
    for train, test in folds_by_issue(table):
        held_out[test] = fit(among & train).log_odds(rows[test])
    tweets = among & ~table["written"].to_numpy()
    written = among & (table["written"] & table["marked"]).to_numpy() & ~tunes_encoder(table)
    issues = table["issue"].to_numpy()
    each = {issue: tweets & (issues == issue) for issue in sorted(set(issues[tweets]))}
    for name, chosen in {**each, "written examples": written}.items():
        print(f"  {name}: {auprc(labels[chosen], held_out[chosen])}")
    mean = np.mean([average_precision_score(labels[c], held_out[c]) for c in each.values()])
    print(f"  mean of the tweets' issues: {mean:.3f}")
    equal_halves = among.sum() / 2 * (tweets / tweets.sum() + written / written.sum())
    platt = LogisticRegression().fit(held_out[:, None], labels, equal_halves)
    calibrated = fit(among).rescaled(platt.coef_.item(), platt.intercept_.item())
    return Classifier(calibrated.weights.round(2))  # rounded weights compress far better


def main(path: str) -> None:
    table = pl.concat([read_tweets(path), read_written()])
    texts = [passage_of(text, marked) for text, marked in table["text", "marked"].rows()]
    personal, other = of_kind(table, PERSONAL), of_kind(table, ["other"])
    everything = np.ones(len(table), bool)
    tune_encoder(table)
    for recipe in RECIPES:
        rows = describe(recipe, texts)
        print(f"{recipe}, personal against not: AUPRC with the issue left out")
        first = fit_and_report(
            partial(fit_personal, rows, table), rows, table, personal, everything
        )
        print(f"{recipe}, other against self: AUPRC with the issue left out")
        second = fit_and_report(partial(fit_other, rows, table), rows, table, other, personal)
        Detector(recipe, first, second).save(SHIPPED_FOLDER / f"{recipe}.npz")


if __name__ == "__main__":
    main(sys.argv[1])
