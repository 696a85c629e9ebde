"""Keeps a workspace level with a live Discourse forum, by its API and its webhook."""

from peerwell.forums.discourse.sync.client import ForumError
from peerwell.forums.discourse.sync.facade import Sync

__all__ = ["ForumError", "Sync"]
