"""A community's posts as columns: what they hold, and how they are read, kept and saved."""

from peerwell.recommend.history.columns import History, Lineage, PostLists
from peerwell.recommend.history.rows import NOBODY

__all__ = ["NOBODY", "History", "Lineage", "PostLists"]
