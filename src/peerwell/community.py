"""The public face of a workspace."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from peerwell.errors import InputError, NotFoundError, WorkspaceError
from peerwell.imports import Imports
from peerwell.recommend import Feedback, Recommender, Task
from peerwell.records import Collection, Help, Hit, ImportReport, Progress, Suggestion, no_progress
from peerwell.research.dialects import Topic
from peerwell.research.dialects.volume import TopicVolume, topic_volume
from peerwell.rights.erasing import Erasure
from peerwell.rights.facade import Rights
from peerwell.safety.moderation import Safety
from peerwell.search import Day, Filters, SearchEngine, SearchStatus
from peerwell.search.literacy import LiteracyProfile, literacy_profile
from peerwell.search.sweeping import Sweeper
from peerwell.settings import Settings
from peerwell.sources import ReadOptions, read_documents
from peerwell.sources.table.members import read_members
from peerwell.sources.table.memberships import read_memberships
from peerwell.store import activity
from peerwell.store.database import Database
from peerwell.store.documents import collections, merge_documents, remove_documents
from peerwell.store.merging.merge import merge_joins, merge_records
from peerwell.store.model_files import clear_model_drafts
from peerwell.store.preferences import load_settings, save_settings

if TYPE_CHECKING:
    import polars as pl

    from peerwell.forums.discourse.sync import Sync
    from peerwell.labelling import Labelling
    from peerwell.mentions.report.workspace import Counted
    from peerwell.mentions.scan import ScanOptions
    from peerwell.recommend.ranking.evaluation import TaskResult
    from peerwell.research.camps import CampReport
    from peerwell.safety.editing import Screens
    from peerwell.vitality.facade import Vitality

LONGEST_LIST = 1000

Location = str | os.PathLike[str]


class Community:
    """One community's workspace: a folder, made if it is missing. Threads may share it."""

    def __init__(self, folder: Location) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.database = Database(self.folder)
        self.feedback = Feedback(self.database)
        self._search = SearchEngine(self.database)
        self._recommender = Recommender(self.database)
        self.safety = Safety(self.database)
        self.imports = Imports(self.database, self.tidy)
        self.rights = Rights(self.database, self.tidy)
        self._sweeper = Sweeper(self.folder, self.needs_tidying, self.tidy)
        self.safety.resume()
        self.rights.resume()
        self._sweeper.soon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.rights.publish()
        self._sweeper.finish()
        self._recommender.close()
        self.safety.close()
        self.database.close()

    @property
    def settings(self) -> Settings:
        return load_settings(self.database)

    @property
    def labelling(self) -> "Labelling":
        """The workspace's labelling projects."""
        from peerwell.labelling import Labelling

        return Labelling(self.database)

    @property
    def screens(self) -> "Screens":
        """The screens that flag posts: the shipped ones, and the community's own."""
        from peerwell.safety.editing import Screens

        return Screens(self.database, self.labelling, self.safety.rescreen)

    @property
    def sync(self) -> "Sync":
        """Follows a live Discourse forum."""
        from peerwell.forums.discourse.sync import Sync

        erase = partial(self.rights.erase, in_advance=True, actor="the forum")
        return Sync(self.database, self.safety, self.tidy, erase)

    @cached_property
    def vitality(self) -> "Vitality":
        """How the groups are doing, and who could lead them."""
        from peerwell.vitality.facade import Vitality

        return Vitality(self.database)

    def configure(self, **settings: object) -> None:
        """Save settings in the workspace."""
        save_settings(self.database, {name: _written(value) for name, value in settings.items()})

    def faults(self) -> list[str]:
        """What is wrong now, in sentences for staff. Every staff page asks, so it must be quick."""
        return [
            *self.safety.faults(),
            *self._search.lexical.faults(),
            *self.rights.faults(),
            *self.sync.faults(),
        ]

    def now(self) -> datetime:
        """The time of the newest post, so that an old archive behaves as it did when alive."""
        return activity.newest_post_time(self.database)

    def ingest(
        self, export: Location, progress: Progress = no_progress, **options: Any
    ) -> ImportReport:
        """Read an export. `options` are those of `sources.ReadOptions`, and are saved."""
        if self.settings.invented:
            raise WorkspaceError("This workspace holds the demo. Import into a new one.")
        report = self.imports.read_export(Path(export).expanduser(), options, progress)
        self.tidy(progress)
        report.notices += filter(None, [self.safety.language_notice()])
        return report

    def add_posts(self, rows: Iterable[Mapping[str, Any]]) -> ImportReport:
        """Add or update posts, given in the posts table's columns. They count at once."""
        report = self.imports.add_rows(rows)
        self.safety.screen_arrivals()
        if report.removed or report.updated:
            self._sweeper.soon()
        return report

    def add_members(self, table: Location, **options: Any) -> ImportReport:
        """Read when members signed up. `options` are those of `ingest`."""
        return merge_joins(self.database, read_members(Path(table), ReadOptions.named(options)))

    def add_memberships(self, table: Location, **options: Any) -> ImportReport:
        """Read when members joined groups. Import the groups' posts first."""
        return merge_joins(self.database, read_memberships(Path(table), ReadOptions.named(options)))

    def add_documents(
        self,
        path: Location,
        collection: str | None = None,
        technicality: float | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> ImportReport:
        """Add or update library documents from a file, folder or archive of any known format."""
        tables = ReadOptions.named(options)
        records = read_documents(Path(path).expanduser(), collection, progress, tables)
        report = merge_documents(self.database, records, technicality)
        self.tidy(progress)
        return report

    def collections(self) -> list[Collection]:
        """The library's collections, by name."""
        return collections(self.database)

    def remove_documents(
        self, collection: str, ids: Iterable[str] | None = None, *, wait: bool = True
    ) -> int:
        """Remove some documents, or a whole collection, and return how many went.

        Their words leave the index's files in the background, unless the call is to `wait`.
        """
        removed = remove_documents(self.database, collection, ids)
        (self.tidy if wait else self._sweeper.soon)()
        return removed

    def load_demo(self, seed: int = 0, progress: Progress = no_progress) -> None:
        """Fill an empty workspace with an invented community. A second call changes nothing."""
        from peerwell.sources.demo import generate

        if activity.holds_posts(self.database):
            if self.settings.invented:
                return
            raise WorkspaceError(f"{self.folder} holds real posts. Give the demo a new workspace.")
        progress("Inventing a community", 0, None)
        demo = generate(seed)
        with self.database.writing():
            self.configure(invented=True, demo_seed=seed, community_name="Living Well Together")
            merge_records(self.database, demo.records, progress)
            merge_documents(self.database, demo.documents)
        self.tidy(progress)

    def fit(self, progress: Progress = no_progress) -> None:
        """Prepare everything that serving needs."""
        from peerwell.vitality.status import save_statuses

        self.tidy(progress)
        save_statuses(self.database)
        self._recommender.fit(progress)

    def needs_tidying(self) -> bool:
        """Whether the index's files still hold words of removed or edited texts."""
        return self._search.lexical.holds_removed_words()

    def tidy(self, progress: Progress = no_progress) -> None:
        """Bring the flags and the index up to date, and leave no removed text in any file."""
        self.safety.rescreen(progress)
        self._search.forget_erased()
        self._search.topics.drop_if_closed()
        clear_model_drafts(self.folder)
        self._search.lexical.update(progress)
        self.database.flush_log()

    def embed(self, progress: Progress = no_progress) -> int:
        """Make the missing vectors, and return how many texts got them. Slow, and resumable.

        Raises ModelUnavailableError if the model can be neither found nor downloaded.
        """
        return self._search.embed(progress)

    def posts(self) -> "pl.DataFrame":
        """Every stored post, oldest first, in the posts table's columns."""
        return activity.posts_frame(self.database)

    def scan_mentions(self, out: Location, options: "ScanOptions | None" = None) -> dict[str, Any]:
        """Scans the public posts for health mentions into a folder, and returns the manifest."""
        from peerwell.mentions.scan import ScanOptions, scan_workspace

        return scan_workspace(self.database, Path(out).expanduser(), options or ScanOptions())

    def erase(self, member: str, *, in_advance: bool = False) -> Erasure:
        """Remove a member for good, and block their return. `in_advance` accepts an unknown id."""
        return self.rights.erase(member, in_advance)

    def has_member(self, member: str) -> bool:
        return activity.has_member(self.database, member)

    def search(
        self,
        query: str,
        k: int = 10,
        ranker: str = "hybrid",
        collection: str | None = None,
        viewer: str | None = None,
        *,
        group: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        prefer: str | None = None,
        as_typed: bool = False,
        staff: bool = False,
    ) -> list[Hit]:
        """The best threads and documents. `collection` is "forum", "library" or a name.

        Slips are corrected unless `as_typed`, and each hit lists the `corrections`.
        Only `staff` find the posts that a safety flag withholds.
        """
        filters = Filters(collection, group, since, until)
        return self._search.search(
            query, _length(k), ranker, filters, viewer, prefer, as_typed, staff
        )

    def search_help(self, query: str) -> list[Help]:
        """The help texts to show before a query's results: none, unless it suggests danger."""
        from peerwell.safety.help import search_help

        return search_help(self.database, query)

    def related(self, thread: str, k: int = 5, viewer: str | None = None) -> list[Hit]:
        """Up to k threads on the same matter as a thread, then up to k library documents."""
        return self._search.related(str(thread), _length(k), viewer)

    def search_status(self) -> SearchStatus:
        """How far search by meaning has got."""
        return self._search.status()

    def fit_topics(
        self, progress: Progress = no_progress, topics: int | None = None, vocabulary: str = "turns"
    ) -> None:
        """Fit LDA, diaTM and tauLDA to the posts and the library. It takes about a minute."""
        with self.rights.learning():
            self._search.topics.fit(progress, topics, vocabulary)

    def topics(self) -> list[Topic]:
        """The topics that `fit_topics` found, or none if it has not run."""
        return self._search.topics.describe() if self._search.topics.fitted() else []

    def topic_volume(self) -> TopicVolume | None:
        """The posts on each topic over time. None if no post has words."""
        return topic_volume(self.database, self._search.topics)

    def count_mentions(self, progress: Progress = no_progress) -> None:
        """Count the health mentions in the public posts, and keep only the totals."""
        from peerwell.mentions.report.workspace import count_mentions

        labelled = self.labelling.mentions_in_posts()
        conflicts = self.labelling.conflicts_in_posts()
        with self.rights.learning():
            count_mentions(self.database, labelled, conflicts, progress)

    def mention_rates(self) -> "Counted | None":
        """What `count_mentions` found, or None if it has not run."""
        from peerwell.mentions.report.workspace import last_count

        return last_count(self.database)

    def camps(
        self,
        labels: Location | Mapping[str, str] | None = None,
        *,
        project: str | None = None,
        camps: Sequence[str] = (),
        unit: str = "member",
        **options: Any,
    ) -> "CampReport":
        """Compare two camps, labelled in a table, a project, or a mapping from `unit` ids."""
        from peerwell.research.camps.workspace import study_camps

        return study_camps(self.database, labels, project, camps, unit, ReadOptions.named(options))

    def literacy(self, member: str) -> LiteracyProfile:
        """How technically a member writes. It must never be shown to another member."""
        if not self.has_member(str(member)):
            raise NotFoundError(f"There is no member {member!r}.")
        return literacy_profile(self.database, self._search.topics, str(member))

    def recommend_threads(
        self, member: str, k: int = 10, now: datetime | None = None, method: str | None = None
    ) -> list[Suggestion]:
        """Threads that the member has not posted in. An unknown member counts as a newcomer."""
        return self._recommend("threads", member, k, now, method)

    def recommend_groups(
        self, member: str, k: int = 10, now: datetime | None = None, method: str | None = None
    ) -> list[Suggestion]:
        """Groups that the member has not posted in."""
        return self._recommend("groups", member, k, now, method)

    def recommend_people(
        self, member: str, k: int = 10, now: datetime | None = None, method: str | None = None
    ) -> list[Suggestion]:
        """Members with whom this one has no tie yet."""
        return self._recommend("people", member, k, now, method)

    def recommend_answerers(
        self,
        thread: str,
        k: int = 10,
        now: datetime | None = None,
        method: str | None = None,
        *,
        staff: bool = False,
    ) -> list[Suggestion]:
        """Members who could answer a thread. Raises NotFoundError if there is no such thread."""
        return self._recommender.suggest("answerers", str(thread), _length(k), now, method, staff)

    def recommend_questions(
        self, member: str, k: int = 10, now: datetime | None = None
    ) -> list[Suggestion]:
        """Unanswered threads that the member could answer, and may be asked to."""
        return self._recommender.questions(str(member), _length(k), now)

    def related_groups(self, thread: str, k: int = 3) -> list[Suggestion]:
        """Other groups in which a thread also belongs."""
        return self._recommender.related_groups(str(thread), _length(k))

    def evaluate_recommenders(
        self, progress: Progress = no_progress, methods: Sequence[str] = ()
    ) -> "list[TaskResult]":
        """Replay the history: Peerwell, and any named methods, beside the forum's own lists."""
        from peerwell.recommend.ranking.evaluation import evaluate_recommenders

        return evaluate_recommenders(self.database, methods, progress)

    def _recommend(
        self, task: Task, subject: str, k: int, now: datetime | None, method: str | None
    ) -> list[Suggestion]:
        return self._recommender.suggest(task, str(subject), _length(k), now, method)


def _written(setting: object) -> str:
    return "|".join(map(str, setting)) if isinstance(setting, list | tuple | set) else str(setting)


def _length(k: int) -> int:
    if not 1 <= k <= LONGEST_LIST:
        raise InputError(f"k must be from 1 to {LONGEST_LIST:,}, not {k}.")
    return k
