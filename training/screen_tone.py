"""Distils a screen's tone: quick word weights that imitate two slower models.

The two learn from the model-labelled examples, one by MiniLM's vectors and one by TF-IDF. They then
score far more texts than have labels, so the weights come to know words that no example holds.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from tokenizers import Tokenizer

from peerwell.arrays import Floats
from peerwell.classify.classifiers import Classifier
from peerwell.classify.encoder import MINILM, Embedder
from peerwell.safety.terms import plain
from peerwell.safety.tone import hash_posts
from training import screen_examples as examples

SPLICES, VOCABULARY = 40_000, 16_000
LOOSENESS, PENALTY = 10, 0.3


def fit_tone(data: Path, kind: str, off_topic_weight: float) -> Classifier:
    written, harmless = examples.read_written(kind), off_topic(data, kind)
    texts = [*written["text"], *harmless, *unlabelled(data, written["text"].to_list())]
    texts = examples.as_learnt(kind, texts)
    labels = np.append(written["label"], np.zeros(len(harmless)))
    weights = np.append(np.ones(len(written)), np.full(len(harmless), off_topic_weight))
    targets = judged(texts, labels, weights)
    student = Ridge(PENALTY).fit(hash_posts(list(map(plain, texts))), targets)
    return Classifier(np.append(student.coef_, student.intercept_).astype(np.float32))


def judged(texts: Sequence[str], labels: Floats, weights: Floats) -> Floats:
    """The two models' log odds, added. The labels are those of the first texts.

    Each is fitted alone: together, the surer would leave the other idle.
    """
    words = TfidfVectorizer(
        preprocessor=plain, token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, sublinear_tf=True
    ).fit(texts[: len(labels)])
    total = np.zeros(len(texts))
    for rows in Embedder(MINILM, download=True).embed(texts), words.transform(texts):
        model = LogisticRegression(C=LOOSENESS, max_iter=500)
        total += model.fit(rows[: len(labels)], labels, weights).decision_function(rows)
    return total


def off_topic(data: Path, kind: str) -> list[str]:
    """Tweets would teach the eating-disorder screen that hashtags are harmless. It learns instead
    that despair and anger are not promotion.
    """
    if kind == "crisis":
        return everyday(data)
    return examples.read_labelled(examples.files_of("crisis"))["text"].to_list()


def everyday(data: Path) -> list[str]:
    return [*examples.forum_examples(), *examples.read_tweets(data)[::3]]


def unlabelled(data: Path, written: list[str]) -> list[str]:
    random, members = np.random.default_rng(0), examples.read_members(data)["text"]
    return [
        *everyday(data),
        *(piece for text in members for piece in pieces(text, random)),
        *splices([*written, *examples.forum_examples()], random),
    ]


def pieces(text: str, random: np.random.Generator) -> Iterator[str]:
    words, start = text.split(), 0
    while start < len(words):
        end = start + int(random.integers(10, 61))
        yield " ".join(words[start:end])
        start = end


def splices(texts: Sequence[str], random: np.random.Generator) -> Iterator[str]:
    """Runs from two examples, joined, with a few of the encoder's commoner words dropped in."""
    known = Tokenizer.from_pretrained(MINILM).get_vocab()
    vocabulary = [w for w in sorted(known, key=known.get) if w.isascii() and w.isalpha()]
    for pair in random.integers(len(texts), size=(SPLICES, 2)):
        words = [word for row in pair for word in _run_of(texts[row].split(), random)]
        for row in random.integers(VOCABULARY, size=random.integers(4)):
            words.insert(random.integers(len(words) + 1), vocabulary[row])
        yield " ".join(words)


def _run_of(words: list[str], random: np.random.Generator) -> list[str]:
    length = random.integers(4, 20)
    start = random.integers(max(len(words) - length, 0) + 1)
    return words[start : start + length]
