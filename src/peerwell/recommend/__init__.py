"""Suggests threads, groups, people and answerers from the community's live state."""

from typing import TYPE_CHECKING

from peerwell.lazy import exports

if TYPE_CHECKING:
    from peerwell.recommend.feedback import Feedback
    from peerwell.recommend.recommender import Recommender

__all__ = ["Feedback", "Recommender"]
__getattr__ = exports(__name__, {"Feedback": "feedback", "Recommender": "recommender"})
