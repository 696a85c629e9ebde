"""Multi-relational link prediction (Lee, Jang, Zhao, Amato and Graham)."""

from peerwell.research.links.scorer import LINK_METHODS, fit_link_scorer

__all__ = ["LINK_METHODS", "fit_link_scorer"]
