"""Trains a detector on a user's labels, and measures it on labels that it did not learn from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from peerwell.arrays import Floats, Mask
from peerwell.classify.classifiers import Classifier, Rows, held_out_log_odds, logistic
from peerwell.errors import InputError
from peerwell.mentions import paper_model
from peerwell.mentions.corpus import Corpus, text_digest
from peerwell.mentions.detection import RECIPES, Detector, featurize, fit_features, load_detector
from peerwell.mentions.grammar import grammar_features
from peerwell.mentions.lexicon import Lexicon
from peerwell.mentions.measures import auprc, precisions
from peerwell.mentions.paper_model import PAPER
from peerwell.records import Progress, no_progress
from peerwell.stats.metrics import Estimate, bootstrap

FOLDS = 5
FEWEST_LABELS = 10  # of each kind
_FEATURES_SHOWN, _RESAMPLES = 15, 300


@dataclass(frozen=True)
class Recipe:
    name: str = "fast"
    classifier: str | None = None  # for `paper`: bayes unless given
    from_shipped: bool = False

    def __post_init__(self) -> None:
        if self.name not in (*RECIPES, PAPER):
            raise InputError(f"There is no recipe {self.name}. Choose fast, accurate or paper.")
        if self.classifier and self.name != PAPER:
            raise InputError(
                "Only the paper's model has a choice of classifier. Add --recipe paper."
            )
        paper_model.check_learner(self.learner)

    @property
    def learner(self) -> str:
        return self.classifier or "bayes"

    def rows(self, corpus: Corpus) -> Rows:
        if self.name == PAPER:
            return paper_model.count_features(grammar_features(corpus.posts, Lexicon.shipped()))
        return featurize(self.name, *zip(*corpus.posts, strict=True))

    def fit(self, rows: Rows, labels: Mask, calibrate: bool = True) -> Classifier:
        """Personal against not."""
        if self.name != PAPER:
            return fit_features(self.name, rows, labels, from_shipped=self.from_shipped).personal
        fit = paper_model.fit_paper if calibrate else paper_model.fit_ranker
        return fit(rows, labels, self.learner)


@dataclass(frozen=True)
class Figures:
    model: str
    auprc: Estimate
    precision: Estimate  # at a recall of 0.4
    brier: Estimate


@dataclass(frozen=True)
class TrainingReport:
    posts: int
    personal: int
    measured: int  # posts that the figures rest on
    at_random: bool  # false if those include posts picked for a detector's doubt
    figures: list[Figures]  # the trained model, the shipped one, and guessing
    gain: Estimate  # in AUPRC, over the shipped model
    features: list[tuple[str, float]]


def train(
    corpus: Corpus, recipe: Recipe, progress: Progress = no_progress
) -> tuple[Detector, TrainingReport]:
    """The detector learns from every label. The figures come from cross-validation."""
    labels = corpus.labels
    if not _enough(labels):
        raise InputError(
            f"There are {labels.sum()} personal mentions and {(~labels).sum()} other posts. "
            f"Label at least {FEWEST_LABELS} of each."
        )
    progress("Reading the posts", 0, None)
    peer = "fast" if recipe.name == PAPER else recipe.name
    rows = peer_rows = Recipe(peer).rows(corpus)
    subjects = [example.subject for example in corpus.examples]
    from_shipped = recipe.from_shipped or recipe.name == PAPER
    detector = fit_features(peer, rows, labels, subjects, from_shipped=from_shipped)
    if recipe.name == PAPER:  # it has no model of whose condition it is, so keeps that of `fast`
        names = grammar_features(corpus.posts, Lexicon.shipped())
        rows = paper_model.count_features(names)
        detector = replace(detector, recipe=PAPER, personal=recipe.fit(rows, labels))
        features = detector.personal.telling_features(names, _FEATURES_SHOWN, by_use=True)
    else:
        texts, issues = zip(*corpus.posts, strict=True)
        features = detector.informative_features(texts, issues, count=_FEATURES_SHOWN)
    shipped = load_detector(peer).personal.probabilities(peer_rows)
    held_out = logistic(held_out_log_odds(recipe.fit, rows, labels, FOLDS, progress))
    learnt = tuple(sorted(text_digest(example.text) for example in corpus.examples))
    return replace(detector, learnt=learnt), _report(corpus, held_out, peer, shipped, features)


def _enough(labels: Mask) -> bool:
    return bool(min(labels.sum(), (~labels).sum()) >= FEWEST_LABELS)


def _report(
    corpus: Corpus, held_out: Floats, peer: str, shipped: Floats, features: list[tuple[str, float]]
) -> TrainingReport:
    """Posts picked for the shipped model's doubt would make it look like guessing."""
    at_random = np.array([example.at_random for example in corpus.examples])
    measured = at_random if _enough(corpus.labels[at_random]) else np.ones_like(at_random)
    labels, ours, theirs = corpus.labels[measured], held_out[measured], shipped[measured]
    guess = np.full(len(labels), labels.mean())
    models = {"trained": ours, f"shipped {peer}": theirs, "guessing": guess}
    return TrainingReport(
        posts=len(measured),
        personal=int(corpus.labels.sum()),
        measured=len(labels),
        at_random=bool(at_random[measured].all()),
        figures=[_figures(name, labels, scores) for name, scores in models.items()],
        gain=_estimate(lambda truth, a, b: auprc(truth, a) - auprc(truth, b), labels, ours, theirs),
        features=features,
    )


def _figures(model: str, labels: Mask, scores: Floats) -> Figures:
    return Figures(
        model,
        _estimate(auprc, labels, scores),
        _estimate(lambda truth, s: precisions(truth, s, np.array([0.4])).item(), labels, scores),
        _estimate(lambda truth, s: np.mean((s - truth) ** 2), labels, scores),
    )


def _estimate(figure: Callable[..., float], *columns: Mask | Floats) -> Estimate:
    """The labels come first. A resample with no positive has no figure."""
    return bootstrap(
        lambda *drawn: figure(*drawn) if drawn[0].any() else np.nan, *columns, resamples=_RESAMPLES
    )
