"""The calls of `Community` that search."""

from typing import TYPE_CHECKING

from peerwell.errors import list_length
from peerwell.frames import Rows
from peerwell.lazy import part
from peerwell.records import Help, Hit
from peerwell.safety.moderation import Safety
from peerwell.store.database import Database

if TYPE_CHECKING:
    from peerwell.research.topic_models import Topics
    from peerwell.search import Day, SearchEngine, SearchStatus
    from peerwell.search.answers.finder import AnswerFinder


class Searching:
    database: Database
    safety: Safety

    @part
    def _topics(self) -> "Topics":
        from peerwell.research.topic_models import Topics

        return Topics(self.database)

    @part
    def _search(self) -> "SearchEngine":
        from peerwell.search import SearchEngine

        return SearchEngine(self.database, self._topics)

    @part
    def _answers(self) -> "AnswerFinder":
        from peerwell.search.answers.finder import AnswerFinder

        return AnswerFinder(self.database, self._search)

    def search(
        self,
        query: str,
        k: int = 10,
        ranker: str = "hybrid",
        collection: str | None = None,
        viewer: str | None = None,
        *,
        group: str | None = None,
        since: "Day | None" = None,
        until: "Day | None" = None,
        prefer: str | None = None,
        as_typed: bool = False,
        staff: bool = False,
    ) -> Rows[Hit]:
        """The best threads and documents. `collection` is "forum", "library" or a name.

        Slips are corrected unless `as_typed`, and each hit lists the `corrections`.
        Only `staff` find the posts that a safety flag withholds.
        """
        from peerwell.search import Filters

        filters = Filters(collection, group, since, until)
        how = ranker, filters, viewer, prefer, as_typed, staff
        return Rows(self._search.search(query, list_length(k), *how), Hit)

    def search_help(self, query: str) -> Rows[Help]:
        """The help texts to show before a query's results: none, unless it suggests danger."""
        from peerwell.safety.help import search_help

        return Rows(search_help(self.database, query, self.safety.screening.judges.best()), Help)

    def related(self, thread: str, k: int = 5, viewer: str | None = None) -> Rows[Hit]:
        """Up to k threads on the same matter as a thread, then up to k library documents."""
        return Rows(self._search.related(str(thread), list_length(k), viewer), Hit)

    def ready_answers(
        self, thread: str, k: int = 3, viewer: str | None = None, *, staff: bool = False
    ) -> Rows[Hit]:
        """Up to k hits: earlier replies to the same question, then documents. Often none."""
        return Rows(self._answers.for_thread(str(thread), list_length(k), viewer, staff), Hit)

    def search_answers(self, query: str, k: int = 3, viewer: str | None = None) -> Rows[Hit]:
        """The ready answers to a typed question. None where `search_help` has something to say."""
        answers = self._answers.for_query(query, list_length(k), viewer)
        return Rows([] if answers and self.search_help(query) else answers, Hit)

    def search_status(self) -> "SearchStatus":
        """How far search by meaning has got."""
        return self._search.status()
