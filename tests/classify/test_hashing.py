import numpy as np
import pytest

from peerwell.classify.hashing import BUCKETS, buckets_of, hash_words, ngrams, weigh_words

TEXTS = [
    "",
    "tired",
    "i am so tired and so tired of being tiredness itself .",
    "  ",
    f"naïveté 頭が痛い lone\ud800half {'long' * 200} after it",
    "and",
]


def names(text, common):
    words = text.split()
    return (ngrams(words) - common) | {word[:5] + "~" for word in words if len(word) >= 5}


@pytest.mark.parametrize("texts", [TEXTS, TEXTS[:1], TEXTS[1:2], []])
def test_words_get_the_buckets_of_their_written_names(texts):
    """Shipped and saved weights were fitted to those buckets."""
    common = {"and", "being"}
    hashed = hash_words(texts, common)
    assert hashed.shape[0] == len(texts)
    for row, text in enumerate(texts):
        cells = slice(*hashed.indptr[row : row + 2])
        expected = sorted(buckets_of(names(text, common)))
        assert hashed.indices[cells].tolist() == expected
        assert np.allclose(hashed.data[cells] ** 2 * len(expected), 1)


@pytest.mark.parametrize("texts", [TEXTS, TEXTS[:1], TEXTS[1:2], []])
def test_words_are_weighed_as_their_rows_would_be(texts):
    weights = np.random.default_rng(0).normal(size=(BUCKETS, 3)).astype(np.float32)
    expected = hash_words(texts, {"and"}) @ weights
    assert np.allclose(weigh_words(texts, {"and"}, weights), expected, atol=1e-6)
