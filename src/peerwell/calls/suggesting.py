"""The calls of `Community` that give suggestions."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from peerwell.errors import list_length
from peerwell.frames import Rows
from peerwell.lazy import part
from peerwell.records import Suggestion
from peerwell.store.database import Database

if TYPE_CHECKING:
    from peerwell.recommend import Feedback, Recommender
    from peerwell.recommend.scoring import Task
    from peerwell.research.scorers import PublishedScorers


class Suggesting:
    database: Database

    @part
    def feedback(self) -> "Feedback":
        """What members and staff have said about suggestions."""
        from peerwell.recommend import Feedback

        return Feedback(self.database)

    @part
    def _published(self) -> "PublishedScorers":
        from peerwell.research.scorers import PublishedScorers

        return PublishedScorers()

    @part
    def _recommender(self) -> "Recommender":
        from peerwell.recommend import Recommender

        return Recommender(self.database, self._published)

    def recommend_threads(
        self, member: str, k: int = 10, now: datetime | None = None, method: str | None = None
    ) -> Rows[Suggestion]:
        """Threads that the member has not posted in. An unknown member counts as a newcomer."""
        return self._suggest("threads", member, k, now, method)

    def recommend_groups(
        self, member: str, k: int = 10, now: datetime | None = None, method: str | None = None
    ) -> Rows[Suggestion]:
        """Groups that the member has not posted in."""
        return self._suggest("groups", member, k, now, method)

    def recommend_people(
        self, member: str, k: int = 10, now: datetime | None = None, method: str | None = None
    ) -> Rows[Suggestion]:
        """Members with whom this one has no tie yet."""
        return self._suggest("people", member, k, now, method)

    def recommend_answerers(
        self,
        thread: str,
        k: int = 10,
        now: datetime | None = None,
        method: str | None = None,
        *,
        staff: bool = False,
    ) -> Rows[Suggestion]:
        """Members who could answer a thread. Raises NotFoundError if there is no such thread."""
        return self._suggest("answerers", thread, k, now, method, staff)

    def propose_helpers(
        self, threads: Iterable[str] | None = None, now: datetime | None = None, staff: bool = False
    ) -> dict[str, Rows[Suggestion]]:
        """Helpers for each waiting thread, or those named. Nobody has more than their cap."""
        proposed = self._recommender.proposals.propose(threads, now, staff)
        return {thread: Rows(helpers, Suggestion) for thread, helpers in proposed.items()}

    def recommend_questions(
        self, member: str, k: int = 10, now: datetime | None = None
    ) -> Rows[Suggestion]:
        """Unanswered threads that the member could answer, and may be asked to."""
        return Rows(self._recommender.questions(str(member), list_length(k), now), Suggestion)

    def related_groups(self, thread: str, k: int = 3) -> Rows[Suggestion]:
        """Other groups in which a thread also belongs."""
        return Rows(self._recommender.related_groups(str(thread), list_length(k)), Suggestion)

    def _suggest(
        self,
        task: "Task",
        subject: str,
        k: int,
        now: datetime | None,
        method: str | None,
        staff: bool = False,
    ) -> Rows[Suggestion]:
        found = self._recommender.suggest(task, str(subject), list_length(k), now, method, staff)
        return Rows(found, Suggestion)
