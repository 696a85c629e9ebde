"""The tone of a whole post: how like a harmful post its words are, leaving the terms aside."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from peerwell.classify.classifiers import Classifier, Rows
from peerwell.classify.hashing import hash_words
from peerwell.safety.features import Passage, posts_of
from peerwell.safety.terms import COMMON, Terms

# About a passage's worth. Past it the words are averaged, so that length alone adds nothing.
_MOST_SUMMED = 130
# In fewer words each one weighs too much: "thin hair" alone would read as promotion.
_WORDS_FOR_FULL_ALARM = 10


def _averaged(hashed: csr_array) -> csr_array:
    counts = np.diff(hashed.indptr).clip(min=_MOST_SUMMED)
    return csr_array(diags_array(np.sqrt(_MOST_SUMMED / counts, dtype=np.float32)) @ hashed)


def _hash_reusing(plains: list[str], passages: Sequence[Passage], hashed: csr_array) -> csr_array:
    """Most posts are a single passage, which is hashed already."""
    places = {passage.plain: row for row, passage in enumerate(passages)}
    new = [text for text in plains if text not in places]
    places |= {text: row for row, text in enumerate(new, len(passages))}
    every = vstack([hashed, hash_words(list(new), COMMON)], format="csr")
    return _averaged(every[[places[text] for text in plains]])


def with_tones(
    rows: Rows, passages: Sequence[Passage], plains: Sequence[str], terms: Terms, tone: Classifier
) -> Rows:
    """Gives each passage a last column: the log odds of its post's tone.

    Beside an explicit term they are never below zero, so that a calm post cannot cancel it.
    """
    read, places = np.unique(posts_of(passages), return_inverse=True)
    wholes = {post: plains[post] for post in read.tolist()}
    for passage in passages:
        for match in filter(terms.is_namesake, set(passage.matches)):
            wholes[passage.post] = wholes[passage.post].replace(f" {match.term} ", " ")
    hashed = _hash_reusing(list(wholes.values()), passages, rows.hashed)
    tones = tone.log_odds(Rows(hashed, np.zeros((len(read), 0))))
    lengths = np.array([len(whole.split()) for whole in wholes.values()])
    tones = np.minimum(tones, tones * np.minimum(lengths / _WORDS_FOR_FULL_ALARM, 1))
    floors = [0 if any(map(terms.is_explicit, each.matches)) else -np.inf for each in passages]
    column = np.maximum(tones[places], floors)
    return Rows(rows.hashed, np.column_stack([rows.dense, column]).astype(np.float32))
