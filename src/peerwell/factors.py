"""Collective factorisation of your own counts. See docs/methods/factorisation.md."""

from peerwell.research.factors.config import FactorConfig
from peerwell.research.factors.predictor import Factors, fit_factors

__all__ = ["FactorConfig", "Factors", "fit_factors"]
