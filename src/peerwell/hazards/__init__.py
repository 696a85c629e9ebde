"""Event-history models on counts by unit and period: what goes with more events?"""

from peerwell.hazards.effects import Effect, HazardFit, select_features
from peerwell.hazards.fitting import HazardConfig, fit_hazards, likelihood_ratio
from peerwell.hazards.panel import NotEstimable, Panel, detrend

__all__ = [
    "Effect",
    "HazardConfig",
    "HazardFit",
    "NotEstimable",
    "Panel",
    "detrend",
    "fit_hazards",
    "likelihood_ratio",
    "select_features",
]
