"""The shipped judges of five harms. `python -m training.screens` makes their weights.

Both read a post passage by passage, and join what they find in its worst passage, in its tone and
in the curated terms. The careful one reads with a small tuned encoder, and has its larger teacher
settle every doubt. The quick one reads with word weights that imitate the teacher.
"""

import json
import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from peerwell.arrays import Floats, Ints, Mask, SavedModel
from peerwell.classify.classifiers import Rows
from peerwell.classify.encoder import MINILM, Embedder, find_minilm
from peerwell.classify.hashing import BUCKETS, hash_words, weigh_words
from peerwell.classify.mpnet import Mpnet, find_mpnet, is_built
from peerwell.classify.passages import passages, sentences
from peerwell.lazy import part
from peerwell.safety import fingerprints
from peerwell.safety.features import column_of
from peerwell.safety.terms import COMMON, CONTEXTS, DATA_FOLDER, Terms, expand, hashtags_in, plain

KINDS = ("crisis", "emergency", "dangerous_advice", "selling", "eating_disorder")
WITHHOLDING = KINDS[2:]
OUTPUTS = (*KINDS, "tone")  # the tone is how like a post with suicidal thoughts a passage sounds
SIGNALS = ("worst", "words", "terms", "tone", "wording", "length")

ADAPTER, HEAD = DATA_FOLDER / "adapter.npz", DATA_FOLDER / "head.npz"
TEACHER_ADAPTER, TEACHER_HEAD = DATA_FOLDER / "teacher.npz", DATA_FOLDER / "teacher_head.npz"
WORD_WEIGHTS, JOINS = DATA_FOLDER / "words.npz", fingerprints.JOINS
CARD = DATA_FOLDER / "caught.json"

_MOST_READ = 24  # passages of one post that the encoder reads, so that a verdict takes a second
_DOUBT = -3.5  # log odds of any kind, from which the teacher reads a passage too
_MOST_DOUBTED = 4  # passages of one post, as each takes the teacher eight times as long
_ECHO = -2.0  # log odds that no sensitivity flags
_MOST_WEIGHED = 12  # sentences of one passage, to find the telling one


class Judge(Protocol):
    name: str

    @property
    def fingerprint(self) -> str: ...

    def log_odds(self, texts: Sequence[str]) -> Floats:
        """Texts by KINDS. A post is flagged from zero."""


class Cut(NamedTuple):
    """The passages of some posts, in order."""

    texts: list[str]
    starts: Ints  # of each post's passages

    @classmethod
    def of(cls, posts: Sequence[Sequence[str]]) -> "Cut":
        starts = np.cumsum([0, *map(len, posts)])[:-1]
        return cls([text for post in posts for text in post], starts)

    def worst(self, values: Floats) -> Floats:
        return np.asarray(np.maximum.reduceat(values, self.starts))

    def mean(self, values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, self.starts) / self.counts)

    def highest(self, values: Floats, most: int, least: float) -> list[int]:
        """The places of up to `most` passages of each post, whose values are over `least`."""
        posts = zip(self.starts, np.split(values, self.starts[1:]), strict=True)
        best = (start + np.argsort(-own, kind="stable")[:most] for start, own in posts)
        return [place for places in best for place in places if values[place] > least]

    @property
    def counts(self) -> Ints:
        return np.diff(self.starts, append=len(self.texts))[:, None]


class Join(NamedTuple):
    """One way to earn a kind's flag. A post's score for the kind is that of its highest join."""

    kind: str
    weights: dict[str, float]  # of SIGNALS
    threshold: float = 0.0

    def scores(self, signals: Floats) -> Floats:
        weights = [self.weights.get(name, 0.0) for name in SIGNALS]
        return np.asarray(signals[:, KINDS.index(self.kind)] @ weights - self.threshold)


class CuratedTerms:
    """The kinds that have a file of terms, with the log odds that are written beside them."""

    def __init__(self) -> None:
        self._terms: list[tuple[Terms, int]] = []  # each with its first column
        blocks: list[Floats] = []
        for number, kind in enumerate(KINDS):
            if (path := DATA_FOLDER / f"{kind}.toml").exists():
                listed = tomllib.loads(path.read_text("utf-8"))
                groups = {name: expand(group["terms"]) for name, group in listed.items()}
                self._terms.append((Terms(groups), sum(map(len, blocks))))
                blocks.append(np.zeros((len(groups) * len(CONTEXTS), len(KINDS)), np.float32))
                blocks[-1][:, number] = np.ravel([group["weights"] for group in listed.values()])
        self.weights = np.vstack(blocks)  # columns by KINDS

    def describe(self, texts: Sequence[str]) -> Rows:
        """Hashed words, and the terms that are `counted`."""
        plains = list(map(plain, texts))
        return Rows(hash_words(plains, COMMON), self.counted(texts, plains))

    def counted(self, texts: Sequence[str], plains: Sequence[str]) -> Floats:
        """For each group of terms in each context, the root of how many differ."""
        counts = np.zeros((len(texts), len(self.weights)), np.float32)
        for terms, first in self._terms:
            for row, words in enumerate(plains):
                if terms.occur_in(words):
                    for match in set(terms.find(words, hashtags_in(texts[row]))):
                        counts[row, first + column_of(match)] += 1
        return np.sqrt(counts)


class QuickJudge:
    name = "quick"

    def __init__(self) -> None:
        self._terms = CuratedTerms()
        self._weights = _weights_in(WORD_WEIGHTS)

    @property
    def fingerprint(self) -> str:
        return fingerprints.of_judge(self.name)

    def log_odds(self, texts: Sequence[str]) -> Floats:
        return _judged(self, texts)

    def signals(self, texts: Sequence[str]) -> Floats:
        cut = Cut.of(list(map(passages, texts)))
        by_words, by_terms = self.read(cut.texts)
        return _signals(cut, by_words, by_words, by_terms)

    def read(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Each passage's log odds of OUTPUTS and of the wording, and of KINDS by its terms alone.

        The wording is the tone as words alone tell it, learnt from posts and not from the encoder.
        """
        plains, weights = list(map(plain, texts)), self._weights
        terms = self._terms.counted(texts, plains)
        by_words = weigh_words(plains, COMMON, weights) + terms @ weights[BUCKETS:-1] + weights[-1]
        return by_words, terms @ self._terms.weights


class CarefulJudge:
    name = "careful"

    def __init__(self, download: bool, model: str = MINILM) -> None:
        self.model, self._teacher_model = find_minilm(model), find_mpnet(model)
        Mpnet.files(self._teacher_model, download)
        self._encoder = Embedder(self.model, download=download, adapter=ADAPTER)
        self.head, self.teacher_head = _weights_in(HEAD), _weights_in(TEACHER_HEAD)

    @part
    def teacher(self) -> Mpnet:
        """Loaded at the first doubt, which most searches never raise."""
        return Mpnet(self._teacher_model, download=False, adapter=TEACHER_ADAPTER)

    @property
    def fingerprint(self) -> str:
        return fingerprints.of_judge(self.name)

    def log_odds(self, texts: Sequence[str]) -> Floats:
        return _judged(self, texts)

    def signals(self, texts: Sequence[str]) -> Floats:
        cut = Cut.of(list(map(_worth_reading, texts)))
        return _signals(cut, self._read(cut), *quick_judge().read(cut.texts))

    def _read(self, cut: Cut) -> Floats:
        """Each passage's log odds of OUTPUTS. The tone is always the small encoder's."""
        found = self.vectors(cut.texts) @ self.head[:-1] + self.head[-1]
        harms = found[:, : len(KINDS)]
        if doubted := cut.highest(harms.max(axis=1), _MOST_DOUBTED, _DOUBT):
            vectors = self.teacher.embed([cut.texts[place] for place in doubted])
            harms[doubted] = vectors @ self.teacher_head[:-1] + self.teacher_head[-1]
        return np.asarray(found)

    def vectors(self, texts: Sequence[str]) -> Floats:
        """One at a time, since the quantised model's output depends on the rest of a batch."""
        none = np.zeros((0, len(self.head) - 1), np.float32)
        return np.vstack([none, *(self._encoder.embed([text]) for text in texts)])


@cache
def quick_judge() -> QuickJudge:
    return QuickJudge()


_CAREFUL: list[CarefulJudge] = []  # where its encoder came from makes no other judge


def loads_at_once(model: str) -> bool:
    """False if the careful judge must first download its teacher, or spend seconds building it."""
    in_memory = any("teacher" in vars(judge) for judge in _CAREFUL)
    return in_memory or is_built(find_mpnet(model), TEACHER_ADAPTER)


def careful_judge(download: bool = True, model: str = MINILM) -> CarefulJudge:
    """Raises ModelUnavailableError if an encoder can be neither found nor downloaded."""
    if not _CAREFUL:
        _CAREFUL.append(CarefulJudge(download, model))
    return _CAREFUL[0]


def caught_shares() -> dict[str, float]:
    """By kind, the lowest share that the careful judge caught in any set of the model card."""
    return dict(json.loads(CARD.read_bytes()))


def telling_sentence(text: str, score: Callable[[Sequence[str]], Floats]) -> str:
    """The sentence of the worst passage that scores highest alone, or two if they say more."""
    cut = _worth_reading(text)
    worst = cut[int(score(cut).argmax()) if len(cut) > 1 else 0]
    parts = sentences(worst)
    if not 1 < len(parts) <= _MOST_WEIGHED:
        return worst
    alone = score(parts)
    place = int(alone.argmax())
    pairs = [" ".join(parts[i : i + 2]) for i in (place - 1, place) if 0 <= i < len(parts) - 1]
    together = score(pairs)
    says_more = together.max() - alone.max() > np.ptp(alone) / 4
    return pairs[int(together.argmax())] if says_more else parts[place]


def _weights_in(file: Path) -> Floats:
    return SavedModel.from_bytes(file.read_bytes()).arrays["weights"].astype(np.float32)


def _worth_reading(text: str) -> list[str]:
    """Of a very long post, the passages that the quick judge ranks highest for any kind."""
    parts = passages(text)
    if len(parts) <= _MOST_READ:
        return parts
    ranks = np.argsort(np.argsort(-quick_judge().read(parts)[0][:, : len(KINDS)], axis=0), axis=0)
    return [parts[place] for place in np.argsort(ranks.min(axis=1), kind="stable")[:_MOST_READ]]


def joined(joins: Sequence[Join], signals: Floats) -> Floats:
    """Posts by KINDS."""
    scores = [[it.scores(signals) for it in joins if it.kind == kind] for kind in KINDS]
    found = np.column_stack([np.max(ways, axis=0) for ways in scores])
    worst, terms = (signals[:, :, SIGNALS.index(name)] for name in ("worst", "terms"))
    return _without_echoes(found, worst + terms > 0)


def _without_echoes(scores: Floats, likely: Mask) -> Floats:
    """Advice and selling are flagged on a suspicion, which any other harm to others arouses too.

    A post that is withheld for a likely harm is not also flagged for an unlikely one.
    """
    explained = (likely & (scores >= 0) & np.isin(KINDS, WITHHOLDING)).any(axis=1, keepdims=True)
    echoes = explained & ~likely & np.isin(KINDS, ("dangerous_advice", "selling"))
    return np.where(echoes, np.minimum(scores, _ECHO), scores)


def _signals(cut: Cut, read: Floats, by_words: Floats, by_terms: Floats) -> Floats:
    """Posts by KINDS by SIGNALS."""
    worst = (cut.worst(it[:, : len(KINDS)]) for it in (read, by_words, by_terms))
    tones = cut.mean(read[:, [OUTPUTS.index("tone")]]), cut.mean(by_words[:, -1:])
    return np.stack(np.broadcast_arrays(*worst, *tones, np.log(cut.counts)), axis=-1)


def _judged(judge: QuickJudge | CarefulJudge, texts: Sequence[str]) -> Floats:
    if not len(texts):
        return np.zeros((0, len(KINDS)))
    return joined(_joins()[judge.name], judge.signals(texts))


@cache
def _joins() -> dict[str, list[Join]]:
    saved = json.loads(JOINS.read_bytes())
    return {judge: [Join(**join) for join in joins] for judge, joins in saved.items()}
