from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from peerwell.classify.passages import WORDS, passages


def sentence(name, words):
    return " ".join(f"{name}w{n}" for n in range(words)) + "."


def test_a_short_post_is_read_whole():
    assert passages("") == [""]
    assert passages("Low again.\nAny tips?") == ["Low again.\nAny tips?"]


def test_two_short_sentences_in_a_row_always_share_a_passage():
    parts = [sentence(n, 14) for n in range(30)]
    found = passages(" ".join(parts))
    assert all(any(f"{a} {b}" in it for it in found) for a, b in pairwise(parts))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.integers(1, 150), min_size=1, max_size=25))
def test_every_word_is_read_in_passages_of_bounded_length(lengths):
    parts = [sentence(n, words) for n, words in enumerate(lengths)]
    found = passages(" ".join(parts))
    assert {word for it in found for word in it.split()} == set(" ".join(parts).split())
    assert max(len(it.split()) for it in found) <= WORDS + 20
    assert sum(len(it.split()) for it in found) <= 2 * sum(lengths) + WORDS
    short = (part for part, words in zip(parts, lengths, strict=True) if words <= WORDS)
    assert all(any(part in it for it in found) for part in short)
