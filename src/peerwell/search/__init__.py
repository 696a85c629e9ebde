"""Search over posts and library documents, by their words and by their meaning."""

from typing import TYPE_CHECKING

from peerwell.lazy import exports

if TYPE_CHECKING:
    from peerwell.search.engine import PREFERENCES, RANKERS, SearchEngine, SearchStatus
    from peerwell.search.filters import Day, Filters

__all__ = ["PREFERENCES", "RANKERS", "Day", "Filters", "SearchEngine", "SearchStatus"]
__getattr__ = exports(
    __name__,
    {
        "PREFERENCES": "engine",
        "RANKERS": "engine",
        "SearchEngine": "engine",
        "SearchStatus": "engine",
        "Day": "filters",
        "Filters": "filters",
    },
)
