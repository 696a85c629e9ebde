"""Joins the scores by words and by meaning into one."""

import math
from collections.abc import Mapping

from peerwell.search.vectors.semantic import Similarities

_WORDS_SHARE = 0.3
_LEAST_COSINE = 0.25  # below it, a text that shares no word with the query is unrelated
_FEEDBACK_SHARPNESS = 5  # how much more the better of the leading results count


def fuse(bm25: Mapping[int, float], meaning: Similarities, limit: int) -> dict[int, float]:
    """A weighted mean of both scores, each scaled to 0..1 over the candidates.

    A text with no vector yet is judged by its words alone, so it is not pushed down while it waits.
    """
    nearest = meaning.best(limit) if len(meaning.keys) else {}
    cosines = nearest | meaning.of(list(bm25))
    if not cosines:
        return dict(bm25)
    low, high = min((nearest or cosines).values()), max(cosines.values())
    low = min(low, high - _LEAST_COSINE)  # a handful of near-equal texts are not spread apart
    top_bm25 = max(bm25.values(), default=1.0)
    scores = {}
    for key in bm25.keys() | {key for key, cosine in nearest.items() if cosine >= _LEAST_COSINE}:
        by_words = bm25.get(key, 0.0) / top_bm25
        by_meaning = max(0.0, cosines[key] - low) / (high - low) if key in cosines else by_words
        scores[key] = _WORDS_SHARE * by_words + (1 - _WORDS_SHARE) * by_meaning
    return scores


def fuse_with_feedback(
    bm25: Mapping[int, float], meaning: Similarities, first: dict[int, float], leaders: list[int]
) -> dict[int, float]:
    """Scores the candidates in `first` again, with the query moved halfway to its best results.

    Those results bring the technical words that a lay query lacks. The best one stays first.
    """
    if not leaders:
        return first
    weights = {key: math.exp(_FEEDBACK_SHARPNESS * first[key]) for key in leaders}
    total = sum(weights.values())
    moved = meaning.among(list(first)).drawn_to({key: w / total for key, w in weights.items()})
    scores = fuse(bm25, moved, len(first))
    scores[leaders[0]] = math.nextafter(max(scores.values(), default=0.0), math.inf)
    return scores
