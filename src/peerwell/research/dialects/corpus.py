"""Turns texts into what the models take: counts of words, labels, dialects and collections."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError
from peerwell.records import FORUM
from peerwell.research.dialects.queries import TrainingText
from peerwell.text.counts import count_columns
from peerwell.text.english import per_million
from peerwell.text.technicality import technicality
from peerwell.text.words import STOP_WORDS, term_of, words
from peerwell.topics import MIXED
from peerwell.topics.vocabulary import by_salience, by_turns

CHARACTERS_READ = 6000
_FEWEST_MEMBERS = 3
_FEWEST_TEXTS = 20
_FEWEST_A_DIALECT = 5
_MOST_WORDS = 12_000
_RAREST_ENGLISH = 1e-7
# Surface scores bunch in the middle, so the moderate reading level is stretched over 0 to 1.
_LAY_SCORE, _TECHNICAL_SCORE = 0.58, 0.72
_NAME_JOINT = re.compile(r"\d+|(?<=[a-z])(?=[A-Z])")
_HANDLE = re.compile(r"\b[^\W_]+_\w+")
_ADDRESS = re.compile(r"https?://\S+|www\.\S+|@[\w.-]+")


@dataclass(frozen=True)
class Corpus:
    words: list[str]  # for each column, the commonest spelling of its term
    counts: csr_array
    labels: Floats
    dialects: Ints
    collections: Ints
    documents: Ints  # the rows that come from the library
    titled: Ints  # those, and the posts with a title, which open a thread

    def rates(self) -> Floats:
        """Each word's share of all tokens."""
        shares: Floats = self.counts.sum(axis=0) / self.counts.sum()
        return shares


def build_corpus(texts: Sequence[TrainingText], vocabulary: str = "turns") -> Corpus:
    if vocabulary not in ("turns", "salience"):
        raise InputError(f"The vocabulary is chosen by turns or salience, not {vocabulary!r}.")
    split = [_topical_words(text.text) for text in texts]
    spellings = _public_spellings(texts, split)
    counts = _count(split, term_columns(spellings))
    collections = np.unique([text.collection for text in texts], return_inverse=True)[1]
    if vocabulary == "turns":
        columns = by_turns(counts, collections, _MOST_WORDS)
    else:
        rates = np.array([per_million(word) / 1e6 + _RAREST_ENGLISH for word in spellings])
        columns = by_salience(counts, collections, _MOST_WORDS, rates)
    counts = counts[:, columns]
    rows = np.flatnonzero(counts.sum(axis=1)).tolist()
    if len(rows) < _FEWEST_TEXTS:
        raise InputError(
            f"Topics need {_FEWEST_TEXTS} texts with words that the library or {_FEWEST_MEMBERS} "
            f"members use, and there are {len(rows)}. Import posts or add documents."
        )
    kept = [texts[row] for row in rows]
    labels = _training_labels(kept)
    dialects = np.where(labels < 0.4, 0, np.where(labels > 0.6, 1, MIXED))
    chosen = [spellings[column] for column in columns]
    documents = np.flatnonzero([text.collection != FORUM for text in kept])
    titled = np.flatnonzero([t.collection != FORUM or not t.text.startswith("\n") for t in kept])
    return Corpus(chosen, counts[rows], labels, dialects, collections[rows], documents, titled)


def term_columns(spellings: Iterable[str]) -> dict[str, int]:
    return {term_of(word): column for column, word in enumerate(spellings)}


def count_words(texts: Iterable[str], columns: Mapping[str, int]) -> csr_array:
    return _count([_topical_words(text) for text in texts], columns)


def labels_of(texts: Sequence[TrainingText]) -> Floats:
    """A post is lay. A document has its own label, or else an estimate."""
    labels = np.array([0 if t.collection == FORUM else t.technicality for t in texts], float)
    missing = np.flatnonzero(np.isnan(labels)).tolist()
    scores = technicality(texts[row].text for row in missing)
    labels[missing] = np.interp(scores, [_LAY_SCORE, _TECHNICAL_SCORE], [0, 1])
    return labels


def _training_labels(texts: Sequence[TrainingText]) -> Floats:
    """If one dialect is all but absent, the texts are ranked against each other instead."""
    labels = labels_of(texts)
    if (labels > 0.6).any() and any(text.collection == FORUM for text in texts):
        return labels  # posts stay lay, however small the library is
    if min((labels < 0.4).sum(), (labels > 0.6).sum()) >= max(_FEWEST_A_DIALECT, len(texts) / 200):
        return labels
    places = np.argsort(np.argsort(technicality(text.text for text in texts)))
    return np.interp(places / len(texts), [0.6, 0.9], [0, 1])


def _topical_words(text: str) -> list[str]:
    found = words(_ADDRESS.sub(" ", text[:CHARACTERS_READ]).lower())
    return [word for word in found if word not in STOP_WORDS and not word[0].isdigit()]


def _public_spellings(texts: Sequence[TrainingText], split: list[list[str]]) -> list[str]:
    """One for each term in two texts or more.

    Posts supply no word that only a member or two use, or that is used only to name someone.
    """
    name_words = cache(_name_words)
    uses: Counter[str] = Counter()
    writers: defaultdict[str, set[str]] = defaultdict(set)
    public: set[str] = set()
    for text, found in zip(texts, map(set, split), strict=True):
        uses.update(found)
        if text.collection != FORUM:
            public |= found
        elif text.author:
            handles = tuple(_HANDLE.findall(text.text))
            for word in found - public - name_words(text.company) - _name_words(handles):
                writers[word].add(text.author)
                if len(writers[word]) >= _FEWEST_MEMBERS:
                    public.add(word)
    spellings: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for word in sorted(public, key=lambda word: (-uses[word], word)):
        spellings.setdefault(term_of(word), word)
        totals[term_of(word)] += uses[word]
    return [word for term, word in spellings.items() if totals[term] > 1]


def _name_words(names: tuple[str, ...]) -> set[str]:
    """People write to MaryJones58 as Mary, too."""
    joined = " ".join(names)
    return set(words(f"{joined} {_NAME_JOINT.sub(' ', joined)}".lower()))


def _count(split: list[list[str]], columns: Mapping[str, int]) -> csr_array:
    return count_columns((map(columns.get, map(term_of, text)) for text in split), len(columns))
