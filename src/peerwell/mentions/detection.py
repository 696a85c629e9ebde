"""Judges whether a post discloses a condition, and whose. See docs/methods/mentions.md.

Yin et al. (2015) pose the task. In place of their naive Bayes, logistic regressions read one
passage of each post: personal against not, and someone else against the author.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from peerwell.classify.classifiers import (
    Classifier,
    Rows,
    fingerprint_of,
    fit_classifier,
    load_classifiers,
    save_classifiers,
)
from peerwell.classify.hashing import BUCKETS
from peerwell.errors import InputError
from peerwell.mentions.features import DENSE_WIDTHS, describe, embedder, feature_groups
from peerwell.mentions.grammar import grammar_features, load_parser
from peerwell.mentions.lexicon import Lexicon
from peerwell.mentions.paper_model import PAPER, count_features
from peerwell.mentions.passages import (
    Passage,
    marked_tokens,
    passages,
    term_spans,
    without_other_issues,
)

RECIPES = tuple(DENSE_WIDTHS)
SHIPPED_FOLDER = Path(__file__).parent / "data"
_FORMAT = 1  # raise it when the features change, since older weights then mean nothing
_PENALTY = 0.1
_PENALTY_FROM_SHIPPED = 0.3
_BATCH = 1000

Issues = Sequence[str | None] | None


class Mention(NamedTuple):
    probability: float  # that the text tells of a real person who has or had the condition
    is_personal: bool
    subject: Literal["self", "other"] | None  # None unless personal
    issues: tuple[str, ...]  # the one asked about, or else all that the lexicon finds


@dataclass(frozen=True)
class Detector:
    recipe: str
    personal: Classifier
    other: Classifier  # someone else against the author, given a personal mention
    learnt: tuple[str, ...] = ()  # digests of the user's texts that it was trained on

    @property
    def fingerprint(self) -> str:
        return fingerprint_of([self.personal, self.other])

    def detect(
        self, texts: Iterable[str], issues: Issues = None, *, lexicon: Lexicon | None = None
    ) -> list[Mention]:
        """Judges text i for issues[i] if that is given, and otherwise as a whole."""
        lexicon = lexicon or Lexicon.shipped()
        posts = _posts(texts, issues)
        mentions = []
        for start in range(0, len(posts), _BATCH):
            batch = posts[start : start + _BATCH]
            paper = self.recipe == PAPER  # its `other` reads the features of `fast`
            rows = describe("fast" if paper else self.recipe, _best_passages(batch, lexicon))
            judged = count_features(grammar_features(batch, lexicon)) if paper else rows
            scores = self.personal.probabilities(judged).tolist()
            others = self.other.log_odds(rows) > 0
            for (text, issue), score, other in zip(batch, scores, others, strict=True):
                named = [issue] if issue else [match.issue for match in lexicon.find(text)]
                mentions.append(_mention(score if text.strip() else 0.0, other, named))
        return mentions

    def informative_features(
        self, texts: Iterable[str], issues: Issues = None, *, count: int = 20
    ) -> list[tuple[str, float]]:
        """The `count` n-grams of these texts that speak most for a mention, then most against."""
        chosen = _best_passages(_posts(texts, issues), Lexicon.shipped())
        names = (set().union(*feature_groups(each)) for each in chosen)
        return self.personal.telling_features(names, count)

    def save(self, path: str | Path) -> None:
        manifest = {"format": _FORMAT, "recipe": self.recipe, "learnt": self.learnt}
        save_classifiers(Path(path), manifest, {"personal": self.personal, "other": self.other})


def _mention(probability: float, other: bool, issues: Iterable[str]) -> Mention:
    named = tuple(dict.fromkeys(issues))
    if probability < 0.5:
        return Mention(probability, False, None, named)
    return Mention(probability, True, "other" if other else "self", named)


def detect_mentions(texts: Iterable[str], model: str | Path = "accurate") -> list[Mention]:
    """For each text, whether it discloses a condition, and whose.

    `model` is "accurate", "fast" or the path of a trained model.
    """
    checked = [text for text, _ in _posts(texts, None)]  # before any download
    return load_detector(model).detect(checked)


def load_detector(name_or_path: str | Path) -> Detector:
    """A shipped detector by name, or a trained one from its file."""
    if name_or_path in RECIPES:
        detector = _shipped(name_or_path)
    elif Path(name_or_path).is_file():
        detector = _read(Path(name_or_path))
    else:
        raise InputError(f"There is no model {name_or_path}. Give fast, accurate or a model file.")
    if detector.recipe == "accurate":
        embedder()  # fail now, not an hour into a scan
    elif detector.recipe == PAPER:
        load_parser()
    return detector


@cache
def _shipped(recipe: str) -> Detector:
    return _read(SHIPPED_FOLDER / f"{recipe}.npz")


def _read(path: Path) -> Detector:
    manifest, heads = load_classifiers(path)
    recipe = str(manifest.get("recipe"))
    shapes = {name: head.weights.shape[-1:] for name, head in heads.items()}
    expected = dict.fromkeys(("personal", "other"), (BUCKETS + DENSE_WIDTHS.get(recipe, 0) + 1,))
    if manifest.get("format") != _FORMAT or recipe not in (*RECIPES, PAPER) or shapes != expected:
        raise InputError(f"{path} is not a mention model of this version. Train it again.")
    return Detector(recipe, heads["personal"], heads["other"], tuple(manifest.get("learnt", ())))


def featurize(
    recipe: str, texts: Iterable[str], issues: Issues = None, *, lexicon: Lexicon | None = None
) -> Rows:
    """One row a text. Compute them once, then pass `rows[chosen]` to `fit_features`."""
    _check_recipe(recipe)
    return describe(recipe, _best_passages(_posts(texts, issues), lexicon or Lexicon.shipped()))


def fit_features(
    recipe: str,
    rows: Rows,
    labels: ArrayLike,
    subjects: Sequence[str | None] | None = None,
    *,
    from_shipped: bool = False,
) -> Detector:
    """Labels are true for personal mentions; subjects are "self", "other" or None (unknown).

    `from_shipped` adjusts the shipped model, which suits a few hundred labels. Unless both
    subjects occur, the shipped model goes on telling them apart. Score other rows with
    `detector.personal.probabilities(rows)`.
    """
    _check_recipe(recipe)
    targets = np.asarray(labels)
    whose = np.array([None] * len(rows) if subjects is None else subjects, object)
    if targets.shape != (len(rows),) or len(whose) != len(rows):
        raise InputError("Give one label for each text, and one subject if you give any.")
    if set(targets.tolist()) != {0, 1}:
        raise InputError("Training needs labels of both kinds: 1 (personal) and 0 (not).")
    if not set(whose) <= {"self", "other", None}:
        raise InputError('A subject must be "self", "other" or None.')

    def fit(chosen: Rows, answers: ArrayLike, shipped: Classifier) -> Classifier:
        if from_shipped:
            return fit_classifier(chosen, answers, penalty=_PENALTY_FROM_SHIPPED, start=shipped)
        return fit_classifier(chosen, answers, penalty=_PENALTY)

    base = _shipped(recipe)
    known = (targets == 1) & ((whose == "self") | (whose == "other"))
    both = len(set(whose[known])) == 2
    other = fit(rows[known], whose[known] == "other", base.other) if both else base.other
    return Detector(recipe, fit(rows, targets, base.personal), other)


def _check_recipe(recipe: str) -> None:
    if recipe not in RECIPES:
        raise InputError(f"There is no recipe {recipe}. Choose fast or accurate.")


def _posts(texts: Iterable[str], issues: Issues) -> list[tuple[str, str | None]]:
    if isinstance(texts, str) or isinstance(issues, str):
        raise InputError("Give a list, not a lone string: [text] for a single text.")
    listed = list(texts)
    for place, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(f"Text {place} is {type(text).__name__}, not a string. Leave it out.")
    if issues is not None and len(issues) != len(listed):
        raise InputError(f"There are {len(listed)} texts but {len(issues)} issues. Give one each.")
    return list(zip(listed, [None] * len(listed) if issues is None else issues, strict=True))


def _best_passages(posts: Iterable[tuple[str, str | None]], lexicon: Lexicon) -> list[Passage]:
    """One disclosure makes a post personal, so `fast` picks the likeliest part of a long one."""
    chosen = []
    for text, issue in posts:
        kept = without_other_issues(text, issue, lexicon) if issue else text
        parts = passages(marked_tokens(kept, term_spans(kept, issue, lexicon)))
        if len(parts) > 1:
            parts = [parts[_shipped("fast").personal.log_odds(describe("fast", parts)).argmax()]]
        chosen += parts
    return chosen
