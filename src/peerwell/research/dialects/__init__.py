"""Topic models that bridge lay and technical language, fitted to a workspace."""

from peerwell.research.dialects.descriptions import Topic
from peerwell.research.dialects.topics import TOPIC_RANKERS, Topics

__all__ = ["TOPIC_RANKERS", "Topic", "Topics"]
