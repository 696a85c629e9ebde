"""Search over posts and library documents, by their words and by their meaning."""

from peerwell.search.engine import PREFERENCES, RANKERS, SearchEngine, SearchStatus
from peerwell.search.filters import Day, Filters

__all__ = ["PREFERENCES", "RANKERS", "Day", "Filters", "SearchEngine", "SearchStatus"]
