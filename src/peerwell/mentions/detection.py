"""Judges for each issue of a post whether it is disclosed, and whose it is.

Yin et al. (2015) pose the task. In place of their naive Bayes, logistic regressions read one
passage for each issue: personal against not, and someone else against the author.
See docs/methods/mentions.md.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, compress, starmap
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, vstack

from peerwell import frames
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
from peerwell.mentions.features import DENSE_WIDTHS, describe, embedder, encoder_of, vectors
from peerwell.mentions.grammar import grammar_features, load_parser
from peerwell.mentions.lexicon import Lexicon, Match
from peerwell.mentions.paper_model import PAPER, count_features
from peerwell.mentions.passages import Passage, passages, term_spans
from peerwell.mentions.wording import Wording

RECIPES = tuple(DENSE_WIDTHS)
SHIPPED_FOLDER = Path(__file__).parent / "data"
_FORMAT = 2  # raise it when the features change, since older weights then mean nothing
_PENALTY = 0.1
_PENALTY_FROM_SHIPPED = 0.3
_BATCH = 250  # larger ones fall out of the processor's cache

Issues = Sequence[str | None] | None


class Verdict(NamedTuple):
    probability: float  # that a real person has or had the condition, or takes or took the drug
    is_personal: bool
    subject: Literal["self", "other"] | None  # None unless personal


class Mention(NamedTuple):
    """A text as a whole: as likely as its likeliest issue, and the writer's own if any issue is."""

    probability: float
    is_personal: bool
    subject: Literal["self", "other"] | None
    issues: tuple[str, ...]  # the one asked about, or else all that the lexicon finds
    verdicts: dict[str, Verdict]  # for each of those


class _Question(NamedTuple):
    text: str
    issue: str | None  # None: any that the text may tell of
    found: Sequence[Match]


@dataclass(frozen=True)
class Detector:
    recipe: str
    personal: Classifier
    other: Classifier  # someone else against the author, given a personal mention
    learnt: tuple[str, ...] = ()  # digests of the user's texts that it was trained on

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of([self.personal, self.other])

    def detect(
        self,
        texts: Iterable[str],
        issues: Issues = None,
        *,
        lexicon: Lexicon | None = None,
        found: Sequence[Sequence[Match]] | None = None,
    ) -> list[Mention]:
        """Judges text i for issues[i] if that is given, and otherwise for each that it names.

        `found` spares a second search: what `lexicon.find` gave for each text.
        """
        lexicon = lexicon or Lexicon.shipped()
        asked = [_by_issue(each) for each in _questions(texts, issues, lexicon, found)]
        verdicts = self._judge(list(chain.from_iterable(asked)), lexicon)
        return [_mention({each.issue: next(verdicts) for each in post}) for post in asked]

    def _judge(self, questions: list[_Question], lexicon: Lexicon) -> Iterator[Verdict]:
        paper = self.recipe == PAPER  # its `other` reads the features of `fast`
        for batch in _batches(questions):
            judged = rows = _rows("fast" if paper else self.recipe, batch, lexicon)
            if paper:
                judged = count_features(grammar_features([each[:2] for each in batch], lexicon))
            scores = self.personal.probabilities(judged).tolist()
            others = (self.other.log_odds(rows) > 0).tolist()
            for question, score, other in zip(batch, scores, others, strict=True):
                yield _verdict(score if question.text.strip() else 0.0, other)

    def informative_features(
        self, texts: Iterable[str], issues: Issues = None, *, count: int = 20
    ) -> list[tuple[str, float]]:
        """The `count` n-grams of these texts that speak most for a mention, then most against."""
        lexicon, named = Lexicon.shipped(), []
        for batch in _batches(_questions(texts, issues, lexicon)):
            named += Wording(_best_passages(batch, lexicon)[0]).named()
        columns = {name: column for each in named for name, column in each.items()}
        return self.personal.telling_features(named, count, columns=columns)

    def save(self, path: str | Path) -> None:
        manifest = {"format": _FORMAT, "recipe": self.recipe, "learnt": self.learnt}
        heads = {"personal": self.personal, "other": self.other}
        save_classifiers(Path(path), manifest | {"encoder": encoder_of(self.recipe)}, heads)


def _verdict(probability: float, other: bool) -> Verdict:
    if probability < 0.5:
        return Verdict(probability, False, None)
    return Verdict(probability, True, "other" if other else "self")


def _mention(verdicts: dict[str | None, Verdict]) -> Mention:
    own = any(verdict.subject == "self" for verdict in verdicts.values())
    whole = _verdict(max(verdict.probability for verdict in verdicts.values()), not own)
    named = {issue: verdict for issue, verdict in verdicts.items() if issue}
    return Mention(*whole, tuple(named), named)


def detect_mentions(
    texts: Iterable[str], model: str | Path = "accurate", *, issues: Iterable[str] | None = None
) -> frames.Rows[Mention]:
    """For each text, whether it discloses a condition or the use of a drug, and whose.

    `model` is "accurate", "fast" or the path of a trained model. `issues` takes the place of the
    shipped lexicon: any of its issues, or any conditions, symptoms and drugs of the vocabulary.
    """
    if hasattr(texts, "to_list") or hasattr(texts, "columns"):  # a Series, or a frame to refuse
        texts = frames.as_texts(texts)
    checked = _checked(texts, None)  # before any download
    lexicon = Lexicon.shipped() if issues is None else Lexicon.of(issues)
    detector = load_detector(model)
    if issues is None:
        return frames.Rows(detector.detect(checked), Mention)
    found = list(map(lexicon.find, checked))
    naming = list(compress(checked, found)), list(filter(None, found))
    judged = iter(detector.detect(naming[0], lexicon=lexicon, found=naming[1]))
    mentions = [next(judged) if each else Mention(0.0, False, None, (), {}) for each in found]
    return frames.Rows(mentions, Mention)


def load_detector(name_or_path: str | Path) -> Detector:
    """A shipped detector by name, or a trained one from its file."""
    if name_or_path in RECIPES:
        detector = _shipped(name_or_path)
    elif (path := Path(name_or_path).expanduser()).is_file():
        detector = _read(path)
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
    if recipe not in (*RECIPES, PAPER) or shapes != expected:
        raise InputError(
            f"{path} is not a mention model. Train one with `peerwell mentions train`."
        )
    if (manifest.get("format"), manifest.get("encoder")) != (_FORMAT, encoder_of(recipe)):
        raise InputError(
            f"{path} was trained by another version of Peerwell, which read posts differently. "
            "Train it again on the same labels, with `peerwell mentions train`."
        )
    return Detector(recipe, heads["personal"], heads["other"], tuple(manifest.get("learnt", ())))


def featurize(
    recipe: str, texts: Iterable[str], issues: Issues = None, *, lexicon: Lexicon | None = None
) -> Rows:
    """One row a text. Compute them once, then pass `rows[chosen]` to `fit_features`."""
    _check_recipe(recipe)
    lexicon = lexicon or Lexicon.shipped()
    batches = list(_batches(_questions(texts, issues, lexicon))) or [[]]
    rows = [_rows(recipe, batch, lexicon) for batch in batches]
    return Rows(vstack([r.hashed for r in rows], "csr"), np.vstack([r.dense for r in rows]))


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


def _checked(texts: Iterable[str], issues: Issues) -> list[str]:
    if isinstance(texts, str) or isinstance(issues, str):
        raise InputError("Give a list, not a lone string: [text] for a single text.")
    listed = list(texts)
    for place, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(f"Text {place} is {type(text).__name__}, not a string. Leave it out.")
    if issues is not None and len(issues) != len(listed):
        raise InputError(f"There are {len(listed)} texts but {len(issues)} issues. Give one each.")
    return listed


def _questions(
    texts: Iterable[str],
    issues: Issues,
    lexicon: Lexicon,
    found: Sequence[Sequence[Match]] | None = None,
) -> list[_Question]:
    listed = _checked(texts, issues)
    matches = map(cache(lexicon.find), listed) if found is None else found
    asked = [None] * len(listed) if issues is None else issues
    return list(starmap(_Question, zip(listed, asked, matches, strict=True)))


def _by_issue(question: _Question) -> list[_Question]:
    if question.issue or not question.found:
        return [question]
    issues = dict.fromkeys(match.issue for match in question.found)
    return [question._replace(issue=issue) for issue in issues]


def _batches(questions: list[_Question]) -> Iterator[list[_Question]]:
    return (questions[start : start + _BATCH] for start in range(0, len(questions), _BATCH))


def _rows(recipe: str, questions: list[_Question], lexicon: Lexicon) -> Rows:
    chosen, hashed = _best_passages(questions, lexicon)
    return Rows(hashed, vectors(recipe, chosen))


def _best_passages(questions: list[_Question], lexicon: Lexicon) -> tuple[list[Passage], csr_array]:
    """One disclosure makes a post personal, so `fast` picks the likeliest part of a long one."""
    parts: list[Passage] = []
    owners: list[int] = []
    for number, question in enumerate(questions):
        for text, issue, found in _by_issue(question):
            spans = term_spans(text, issue, lexicon, found)
            parts += passages(text, spans, issue in lexicon.drugs)
        owners += [number] * (len(parts) - len(owners))
    rows = describe("fast", parts)
    if len(parts) == len(questions):
        return parts, rows.hashed
    likeliest_first = np.lexsort((-_shipped("fast").personal.log_odds(rows), np.array(owners)))
    best = likeliest_first[np.searchsorted(owners, np.arange(len(questions)))]
    return [parts[row] for row in best], rows.hashed[best]
