"""The public face of a workspace."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from peerwell import sources
from peerwell.browse import Browse
from peerwell.calls.searching import Searching
from peerwell.calls.suggesting import Suggesting
from peerwell.files import Location
from peerwell.forums.discourse.acting.facade import Acting
from peerwell.frames import Frame, Rows
from peerwell.lazy import part
from peerwell.library import Library, collections, merge_documents, remove_documents
from peerwell.records import Collection, ImportReport, Progress, no_progress
from peerwell.rights.erasing import Erasure
from peerwell.rights.facade import Rights
from peerwell.rights.tidying import Tidier
from peerwell.safety.moderation import Safety
from peerwell.settings import Settings
from peerwell.store import activity
from peerwell.store.database import DATABASE_NAME, Database
from peerwell.store.preferences import load_settings, save_settings
from peerwell.vitality.second_core import judging_groups

if TYPE_CHECKING:
    import polars as pl

    from peerwell.accounts.facade import Accounts
    from peerwell.exhibits import Exhibits
    from peerwell.forums.following import Sync
    from peerwell.glossary.facade import Words
    from peerwell.glossary.pairs import Pair
    from peerwell.imports import Imports
    from peerwell.labelling import Labelling
    from peerwell.mentions.report.workspace import Counted
    from peerwell.mentions.scan import ScanOptions
    from peerwell.reporting.report import Report
    from peerwell.research.camps import CampReport
    from peerwell.research.dialects.descriptions import Topic
    from peerwell.research.dialects.volume import TopicVolume
    from peerwell.research.diversity.study import DiversityStudy
    from peerwell.safety.editing import Screens
    from peerwell.search import Day
    from peerwell.search.literacy import LiteracyProfile
    from peerwell.studies.evaluations import Evaluate
    from peerwell.studies.results import Evaluations
    from peerwell.themes.facade import Subjects
    from peerwell.themes.saved import Theme
    from peerwell.vitality.facade import Vitality
    from peerwell.websites.facade import Websites


class Community(Searching, Suggesting):
    """One community's workspace: a folder, made if it is missing. Threads may share it."""

    def __init__(self, folder: Location) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.database = Database(self.folder)
        self.browse, self.library = Browse(self.database), Library(self.database)
        self.safety = Safety(self.database)
        self.alerts = self.safety.alerts
        self._tidier = Tidier(self.database, self.safety, lambda: (self._search, self._topics))
        self.rights = Rights(self.database, self._tidier)
        self.acting = Acting(self.database, self._tidier)
        self.safety.screening.listeners.append(self.acting.wake)
        self.safety.screening.resume()
        self.rights.resume()
        self._tidier.soon()

    @staticmethod
    def exists(folder: Location) -> bool:
        return Path(folder, DATABASE_NAME).expanduser().exists()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.rights.publish()
        self._tidier.close()
        if "_recommender" in vars(self):
            self._recommender.close()
        self.safety.close()
        self.acting.close()
        self.database.close()

    @property
    def settings(self) -> Settings:
        return load_settings(self.database)

    @part
    def imports(self) -> "Imports":
        """Previews, saved choices, and undoing the last import."""
        from peerwell.imports import Imports

        return Imports(self.database, self.safety, self._tidier)

    @part
    def words(self) -> "Words":
        """The glossary's pairs of lay and medical words."""
        from peerwell.glossary.facade import Words

        return Words(self.database)

    @part
    def websites(self) -> "Websites":
        """The sites whose pages the library keeps up to date."""
        from peerwell.websites.facade import Websites

        return Websites(self.database, lambda: self.settings, self._tidier.soon)

    @part
    def accounts(self) -> "Accounts":
        """Staff, passwords, API keys and members' sessions."""
        from peerwell.accounts.facade import Accounts

        return Accounts(self.database)

    @property
    def labelling(self) -> "Labelling":
        """The workspace's labelling projects."""
        from peerwell.labelling import Labelling

        return Labelling(self.database)

    @property
    def screens(self) -> "Screens":
        """The screens that flag posts: the shipped ones, and the community's own."""
        from peerwell.safety.editing import Screens

        return Screens(self.database, self.safety)

    @property
    def sync(self) -> "Sync":
        """Follows a live forum."""
        from peerwell.forums.connection import Parts
        from peerwell.forums.following import Sync

        return Sync(Parts(self.database, self.safety, self._tidier, self.rights))

    @part
    def vitality(self) -> "Vitality":
        """How the groups are doing, and who could lead them."""
        from peerwell.vitality.facade import Vitality

        return Vitality(self.database)

    @part
    def subjects(self) -> "Subjects":
        """What is rising, what is most asked, and staff's choices about the themes."""
        from peerwell.themes.facade import Subjects

        return Subjects(self.database, self._answers.pages_for)

    @property
    def evaluate(self) -> "Evaluate":
        """Measures each method on this workspace, beside its baselines."""
        from peerwell.studies.evaluations import Evaluate

        return Evaluate(self.database, self._published, Community)

    def configure(self, **settings: object) -> None:
        """Save settings in the workspace."""
        save_settings(self.database, settings)

    def faults(self) -> list[str]:
        """What is wrong now, in sentences for staff. Every staff page asks, so it must be quick."""
        return [
            *self.safety.faults(),
            *self._search.lexical.faults(),
            *self.rights.faults(),
            *self.sync.faults(),
            *self.acting.faults(),
        ]

    def now(self) -> datetime:
        """The time of the newest post, so that an old archive behaves as it did when alive."""
        return activity.newest_post_time(self.database)

    def ingest(
        self, export: Location | Frame, progress: Progress = no_progress, **options: Any
    ) -> ImportReport:
        """Read an export. `options` are those of `sources.ReadOptions`, and are saved."""
        return self.imports.read_export(export, options, progress)

    def add_posts(self, rows: Iterable[Mapping[str, Any]] | Frame) -> ImportReport:
        """Add or update posts, given in the posts table's columns. They count at once."""
        return self.imports.add_rows(rows)

    def add_members(self, table: Location | Frame, **options: Any) -> ImportReport:
        """Read when members signed up. `options` are those of `ingest`."""
        return self.imports.read_members(table, options)

    def add_memberships(self, table: Location | Frame, **options: Any) -> ImportReport:
        """Read when members joined groups. Import the groups' posts first."""
        return self.imports.read_memberships(table, options)

    def add_documents(
        self,
        path: Location | Frame,
        collection: str | None = None,
        technicality: float | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> ImportReport:
        """Add or update library documents from a frame, file, folder or archive."""
        records = sources.read_documents(
            path, collection, progress, sources.ReadOptions.named(options)
        )
        report = merge_documents(self.database, records, technicality)
        self.tidy(progress)
        return report

    def collections(self) -> Rows[Collection]:
        """The library's collections, by name."""
        return Rows(collections(self.database), Collection)

    def remove_documents(
        self, collection: str, ids: Iterable[str] | None = None, *, wait: bool = True
    ) -> int:
        """Remove some documents, or a whole collection, and return how many went.

        Their words leave the index's files in the background, unless the call is to `wait`.
        """
        removed = remove_documents(self.database, collection, ids)
        (self.tidy if wait else self._tidier.soon)()
        return removed

    def load_demo(self, seed: int = 0, progress: Progress = no_progress) -> None:
        """Fill an empty workspace with an invented community. A second call changes nothing."""
        self.imports.load_demo(seed, progress)

    def fit(self, progress: Progress = no_progress) -> None:
        """Prepare everything that serving needs."""
        self.tidy(progress)
        with judging_groups(self.database, progress):
            self._recommender.fit(progress)

    def needs_tidying(self) -> bool:
        """Whether the index's files still hold words of removed or edited texts."""
        return self._tidier.is_owed()

    def tidy(self, progress: Progress = no_progress) -> None:
        """Bring the flags and the index up to date, and leave no removed text in any file."""
        self._tidier.tidy(progress)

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

        return scan_workspace(self.database, Path(out), options or ScanOptions())

    def erase(self, member: str, *, in_advance: bool = False) -> Erasure:
        """Remove a member for good, and block their return. `in_advance` accepts an unknown id."""
        return self.rights.erase(member, in_advance)

    def has_member(self, member: str) -> bool:
        return activity.has_member(self.database, member)

    def themes(self, progress: Progress = no_progress) -> "Rows[Theme]":
        """What the threads with vectors are about: the fastest rising first, then the largest."""
        self.subjects.refresh(progress)
        return self.subjects.themes()

    def glossary(self) -> "Rows[Pair]":
        """What members say beside what the library says. Empty without a library."""
        from peerwell.glossary.pairs import Pair

        return Rows(self.words.glossary()[0], Pair)

    def report(
        self, since: "Day | None" = None, until: "Day | None" = None, last: str = ""
    ) -> "Report":
        """For trustees. Both days count. `last` is "month", "quarter" or "year" instead."""
        from peerwell.reporting.report import make_report

        return make_report(self.database, self.subjects, since, until, last)

    def fit_topics(
        self, progress: Progress = no_progress, topics: int | None = None, vocabulary: str = "turns"
    ) -> None:
        """Fit LDA, diaTM and tauLDA to the posts and the library. It takes about a minute."""
        with self.rights.learning():
            self._topics.fit(progress, topics, vocabulary)

    def topics(self) -> "Rows[Topic]":
        """The topics that `fit_topics` found, or none if it has not run."""
        return Rows(self._topics.describe() if self._topics.fitted() else [])

    def topic_volume(self) -> "TopicVolume | None":
        """The posts on each topic over time. None if no post has words."""
        from peerwell.research.dialects.volume import topic_volume

        return topic_volume(self.database, self._topics)

    def topic_report(self) -> "Exhibits":
        """The fitted topics and their volume, as tables and figures."""
        from peerwell.research.dialects.report import topic_report

        return topic_report(self.database, self._topics)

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
        labels: Location | Frame | Mapping[str, str] | None = None,
        *,
        project: str | None = None,
        camps: Sequence[str] = (),
        unit: str = "member",
        **options: Any,
    ) -> "CampReport":
        """Compare two camps, labelled in a table, a project, or a mapping from `unit` ids."""
        from peerwell.research.camps.workspace import study_camps

        return study_camps(self.database, labels, project, camps, unit, options)

    def simulate_suggestions(
        self,
        policies: Sequence[str] = (),
        seeds: int = 10,
        progress: Progress = no_progress,
        **assumptions: Any,
    ) -> "DiversityStudy":
        """What each way of suggesting groups would have done to them. It changes nothing."""
        from peerwell.research.diversity.study import study_workspace

        return study_workspace(self.database, policies, seeds, assumptions, progress)

    def literacy(self, member: str) -> "LiteracyProfile":
        """How technically a member writes. It must never be shown to another member."""
        from peerwell.search.literacy import literacy_profile

        return literacy_profile(self.database, str(member), self._topics.literacy(str(member)))

    def evaluate_recommenders(
        self, progress: Progress = no_progress, methods: Sequence[str] = ()
    ) -> "Evaluations":
        """Replay the history: Peerwell, and any named methods, beside the forum's own lists."""
        return self.evaluate.recommenders(methods, progress)
