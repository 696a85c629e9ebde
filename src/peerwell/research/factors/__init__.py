"""Collective matrix factorisation (Crain 2012, chapter 6). See docs/methods/factorisation.md."""

from peerwell.recommend.history import History
from peerwell.recommend.scoring import Scorer
from peerwell.research.factors.config import FACTOR_METHODS, FactorConfig

__all__ = ["FACTOR_METHODS", "fit_factor_scorer"]


def fit_factor_scorer(name: str, history: History, seen: int) -> Scorer:
    """A scorer of groups, threads and answerers, from the public posts among the first `seen`."""
    config = FactorConfig(name)
    from peerwell.research.factors.scorer import FactorScorer  # loads numba

    return FactorScorer(config, history, seen)
