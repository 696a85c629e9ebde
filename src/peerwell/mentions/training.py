"""Trains a detector on a user's labels, and measures it on labels that it did not learn from."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedKFold

from peerwell.classify.classifiers import Classifier, Rows
from peerwell.errors import InputError
from peerwell.mentions import paper_model
from peerwell.mentions.corpus import Corpus, text_digest
from peerwell.mentions.detection import RECIPES, Detector, featurize, fit_features, load_detector
from peerwell.mentions.evaluation.measures import Labels, Scores, auprc, bootstrap, precisions
from peerwell.mentions.grammar import grammar_features
from peerwell.mentions.lexicon import Lexicon
from peerwell.mentions.paper_model import PAPER
from peerwell.records import Progress, no_progress
from peerwell.stats.metrics import Estimate

FOLDS = 5
FEWEST_LABELS = 10  # of each kind
_FEATURES_SHOWN = 15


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

    def fit(self, rows: Rows, labels: Labels, calibrate: bool = True) -> Classifier:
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
    fit = _train_paper if recipe.name == PAPER else _train_regressions
    detector, report = fit(corpus, recipe, progress)
    learnt = sorted(text_digest(example.text) for example in corpus.examples)
    return replace(detector, learnt=tuple(learnt)), report


def _train_regressions(
    corpus: Corpus, recipe: Recipe, progress: Progress
) -> tuple[Detector, TrainingReport]:
    labels = corpus.labels
    rows, subjects = recipe.rows(corpus), [example.subject for example in corpus.examples]
    detector = fit_features(recipe.name, rows, labels, subjects, from_shipped=recipe.from_shipped)
    features = detector.informative_features(
        *zip(*corpus.posts, strict=True), count=_FEATURES_SHOWN
    )
    shipped = load_detector(recipe.name).personal.probabilities(rows)
    held_out = _cross_validate(recipe, rows, labels, progress)
    return detector, _report(corpus, held_out, recipe.name, shipped, features)


def _train_paper(
    corpus: Corpus, recipe: Recipe, progress: Progress
) -> tuple[Detector, TrainingReport]:
    """The paper has no model of whose condition it is, so `fast` supplies that."""
    names, labels = grammar_features(corpus.posts, Lexicon.shipped()), corpus.labels
    rows, lexical = paper_model.count_features(names), Recipe("fast").rows(corpus)
    subjects = [example.subject for example in corpus.examples]
    fast = fit_features("fast", lexical, labels, subjects, from_shipped=True)
    detector = replace(fast, recipe=PAPER, personal=recipe.fit(rows, labels))
    features = paper_model.informative_features(detector.personal, names, _FEATURES_SHOWN)
    shipped = load_detector("fast").personal.probabilities(lexical)
    held_out = _cross_validate(recipe, rows, labels, progress)
    return detector, _report(corpus, held_out, "fast", shipped, features)


def _enough(labels: Labels) -> bool:
    return bool(min(labels.sum(), (~labels).sum()) >= FEWEST_LABELS)


def _cross_validate(recipe: Recipe, rows: Rows, labels: Labels, progress: Progress) -> Scores:
    scores = np.empty(len(labels))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(scores, labels)
    for done, (learnt, tested) in enumerate(folds):
        progress("Measuring on held-out posts", done, FOLDS)
        scores[tested] = recipe.fit(rows[learnt], labels[learnt]).probabilities(rows[tested])
    return scores


def _report(
    corpus: Corpus, held_out: Scores, peer: str, shipped: Scores, features: list[tuple[str, float]]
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
        gain=bootstrap(labels, lambda i: auprc(labels[i], ours[i]) - auprc(labels[i], theirs[i])),
        features=features,
    )


def _figures(model: str, labels: Labels, scores: Scores) -> Figures:
    return Figures(
        model,
        bootstrap(labels, lambda i: auprc(labels[i], scores[i])),
        bootstrap(labels, lambda i: precisions(labels[i], scores[i], np.array([0.4])).item()),
        bootstrap(labels, lambda i: float(np.mean((scores[i] - labels[i]) ** 2))),
    )
