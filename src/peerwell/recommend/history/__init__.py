"""A community's posts as columns: what they hold, and how they are read from the store."""

from peerwell.recommend.history.columns import NOBODY, History, PostLists

__all__ = ["NOBODY", "History", "PostLists"]
