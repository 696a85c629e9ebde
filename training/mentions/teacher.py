"""Tunes RoBERTa on the labelled passages, and has it label real ones for MiniLM to learn from."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

from peerwell.arrays import Floats
from peerwell.classify.classifiers import logistic
from peerwell.concepts import Vocabulary
from peerwell.mentions.lexicon import Lexicon
from peerwell.mentions.passages import Passage, passages, spoken
from peerwell.stats.metrics import bootstrap
from training.adapter import Tuned, Tuning, tune
from training.mentions import examples
from training.mentions.examples import TARGETS, Example, sample, varied
from training.screens.examples import read_members, read_patients

TUNING = Tuning(
    epochs=1, rank=16, rate=5e-4, dropout=0.0, in_bfloat16=True, base="FacebookAI/roberta-base"
)
ROUNDS = 2
LABELS = "taught.json"
_TITLES, _POSTS, _BARE = 5000, 3500, 600  # real passages to label
_LENGTHS, _MOST_ODDS = (60, 120, 250), 0.8


def build(data: Path, work: Path) -> None:
    random = np.random.default_rng(0)
    chosen = labelled(data, ROUNDS, tweets=1000, random=random)
    teacher = tuned_on([each.passage for each in chosen], targets_of(chosen), TUNING)
    for name, held in validation(data).items():
        report(name, held, scores(teacher, [each.passage for each in held])[:, 0])
    real = real_passages(data, random, _TITLES, _POSTS, _BARE)
    label(teacher, real, work / LABELS)


def label(model: Tuned, parts: list[Passage], path: Path) -> None:
    path.write_text(json.dumps([parts, logistic(scores(model, parts)).tolist()]))


def read_labels(path: Path) -> tuple[list[Passage], Floats]:
    real, targets = json.loads(path.read_text())
    return [Passage(*each) for each in real], np.array(targets, np.float32)


def evened(parts: list[Passage], targets: Floats) -> Floats:
    """Weights under which personal passages are the fewer at every length.

    Three in four long passages of patients' boards are personal, which says nothing of other sites.
    """
    bands = np.digitize([len(part.text) for part in parts], _LENGTHS)
    personal = targets[:, 0] >= 0.5
    odds = np.bincount(bands, personal) / np.bincount(bands, ~personal)
    return np.where(personal, np.minimum(1, _MOST_ODDS / odds)[bands], 1)


def labelled(data: Path, rounds: int, tweets: int, random: np.random.Generator) -> list[Example]:
    """Each round has every written example, varied anew, and new tweets, many of them personal."""
    written = examples.read_written("*.txt") + examples.read_written("titles-*.txt")
    written += 2 * examples.read_apart()
    tweeted, reference = examples.read_tweets(data), examples.read_reference(data)
    shares = {"self": 0.15, "other": 0.22, "stranger": 0.05, "viewpoint": 0.48, "none": 0.1}
    chosen = []
    for _ in range(rounds):
        chosen += [varied(each, random) for each in written] + sample(reference, 300, random)
        for kind, share in shares.items():
            chosen += sample([t for t in tweeted if t.kind == kind], int(share * tweets), random)
    return chosen


def real_passages(
    data: Path, random: np.random.Generator, titles: int, posts: int, bare: int
) -> list[Passage]:
    """Round the issues and concepts of patients' titles and posts, and some with nothing marked."""
    table = pl.read_csv(data / "communities/rare-disease.csv.gz", infer_schema=False)
    headings = table["title"].drop_nulls().unique(maintain_order=True).to_list()
    texts = read_patients(data) + read_members(data, True) + read_members(data, False)
    unmarked = [passages(text, [])[0] for text in sample(headings + texts, bare, random)]
    return _marked(headings, titles, random) + _marked(texts, posts, random) + unmarked


def _marked(texts: list[str], count: int, random: np.random.Generator) -> list[Passage]:
    lexicon, found = Lexicon.shipped(), []
    for text in sample(texts, len(texts), random):
        named = [(m.start, m.end, m.issue in lexicon.drugs) for m in lexicon.find(text)]
        if not named and random.random() < 0.1:
            named = [(c.start, c.end, c.kind == "drug") for c in Vocabulary.shipped().find(text)]
        for start, end, drug in sample(named, 2, random):
            found += passages(text, [(start, end)], drug)
        if len(found) >= count:
            break
    return found


def targets_of(chosen: list[Example]) -> Floats:
    return np.array([TARGETS[each.kind] for each in chosen], np.float32)


def tuned_on(
    parts: list[Passage],
    targets: Floats,
    tuning: Tuning,
    start: Floats | None = None,
    adapter: Path | None = None,
) -> Tuned:
    texts, spans = zip(*map(spoken, parts), strict=True)
    print(f"{len(texts):,} passages, {sum(text.count(' ') for text in texts):,} words")
    return tune(texts, targets, tuning, spans, start, adapter)


def scores(model: Tuned, parts: list[Passage]) -> Floats:
    return model.logits(*zip(*map(spoken, parts), strict=True))


def validation(data: Path) -> dict[str, list[Example]]:
    return {
        "written": examples.read_written("*.txt", True) + examples.read_apart(True),
        "hard": examples.read_written("validation/*.txt", None),
        "tweets": examples.read_tweets(data, True),
    }


def report(name: str, held: list[Example], log_odds: Floats) -> None:
    labels = np.array([each.personal for each in held])
    area = bootstrap(average_precision_score, labels, log_odds, resamples=200)
    print(f"  {name}: AUPRC {area} on {len(held)}, base rate {labels.mean():.2f}")
