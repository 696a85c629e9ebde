"""Suggests threads, groups, people and answerers from the community's live state."""

from peerwell.recommend.feedback import Feedback
from peerwell.recommend.recommender import Recommender

__all__ = ["Feedback", "Recommender"]
