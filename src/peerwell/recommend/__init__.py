"""Suggests threads, groups, people and answerers from the community's live state."""

from peerwell.recommend.feedback import Feedback
from peerwell.recommend.recommender import Recommender
from peerwell.recommend.scoring import Task
from peerwell.recommend.tasks import TASKS

__all__ = ["TASKS", "Feedback", "Recommender", "Task"]
