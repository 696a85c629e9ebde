"""Search over posts and library documents, by their words and by their meaning."""

from peerwell.search.engine import RANKERS, SearchEngine, SearchStatus

__all__ = ["RANKERS", "SearchEngine", "SearchStatus"]
