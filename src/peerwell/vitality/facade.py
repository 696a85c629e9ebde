"""What a manager can ask about a workspace's groups. Figures are kept while they hold."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar, get_args

import polars as pl

from peerwell.errors import InputError, NotFoundError
from peerwell.exhibits import Exhibits, Rows
from peerwell.records import Suggestion
from peerwell.stats.small_counts import FEWEST
from peerwell.store.activity import newest_post_time
from peerwell.store.database import Database
from peerwell.store.flags import withheld_keys
from peerwell.store.gate import Gate
from peerwell.store.preferences import load_settings
from peerwell.store.provenance import workspace_manifest
from peerwell.store.revisions import current_revision
from peerwell.vitality import cohorts, queries
from peerwell.vitality.events import Events, build_events
from peerwell.vitality.group_profile import GroupProfile, group_profiles
from peerwell.vitality.leaders import possible_leaders
from peerwell.vitality.likeness import likeness
from peerwell.vitality.live import LiveEvents
from peerwell.vitality.overview import Overview, Unit, overview
from peerwell.vitality.refitting import ModelEvents
from peerwell.vitality.showing import tables
from peerwell.vitality.showing.figures import vitality_exhibits
from peerwell.vitality.showing.tables import TABLE_NAMES, GroupVitals, Table
from peerwell.vitality.status import GroupAssessment, Status, assess_groups
from peerwell.vitality.waiting import WaitingList, waiting_list

if TYPE_CHECKING:
    from peerwell.vitality.model import GroupModel

BY_URGENCY: tuple[Status, ...] = get_args(Status)

_LEADERS = 5
_MODEL_TABLES = {"risks": tables.risks_table, "selected": tables.selected_table}

Value = TypeVar("Value")


class Explanation(NamedTuple):
    problem: str  # why there is no model, or empty
    strengths: list[str]
    weaknesses: list[str]


class _Latest(Generic[Value]):
    """One result, made once however many threads ask, and again when its key changes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: tuple[Hashable, Value] | None = None

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            if self._kept is None or self._kept[0] != key:
                self._kept = key, make()
            return self._kept[1]


class Vitality:
    """Only `model`, `explain` and the model's own tables wait for it to be fitted."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._events = LiveEvents(database)
        self._groups = _Latest[list[tuple[GroupAssessment, GroupProfile]]]()
        self._tables = _Latest[dict[str, Table]]()
        self._model: _Latest[GroupModel] = _Latest()
        self._model_events = ModelEvents(database)
        self._overviews = {unit: _Latest[Overview | None]() for unit in get_args(Unit)}

    def waiting(
        self, page: int = 1, newest_first: bool = False, staff: bool = False
    ) -> WaitingList:
        """Recent threads with no reply. Only `staff` see those that a flag keeps from strangers."""
        settings, now = load_settings(self._database), newest_post_time(self._database)
        return waiting_list(self._database, settings, now, page, newest_first, staff)

    def overview(self, unit: Unit = "week") -> Overview | None:
        """Counting years of posts is slow, and the counts hold until posts or flags change."""
        now, days = newest_post_time(self._database), load_settings(self._database).newcomer_days
        key = current_revision(self._database).latest, now, days, withheld_keys(self._database)
        return self._overviews[unit].get(key, lambda: overview(self._database, now, unit, days))

    def groups(self) -> Rows[GroupVitals]:
        """Every group with public posts: by the urgency of its status, then the busiest first."""
        events, settings = self._events.current(), load_settings(self._database)

        def assess() -> list[tuple[GroupAssessment, GroupProfile]]:
            profiles = group_profiles(events)
            outlooks = assess_groups(events, settings) if events.groups else []
            outlooks.sort(key=lambda it: (BY_URGENCY.index(it.status), -sum(it.weekly)))
            return [(outlook, profiles[outlook.group]) for outlook in outlooks]

        assessed = self._groups.get((events, settings.living_posts_per_week), assess)
        labels = Gate(self._database).groups(events.groups)
        return Rows(
            GroupVitals(outlook.group, labels[outlook.group].name, outlook, profile)
            for outlook, profile in assessed
            if outlook.group in labels
        )

    def group(self, id_or_name: str) -> GroupVitals:
        groups, wanted = self.groups(), str(id_or_name)
        found = [group for group in groups if group.id == wanted] or [
            group for group in groups if group.name.casefold() == wanted.casefold()
        ]
        if not found:
            raise NotFoundError(f"No group with public posts has the id or name {wanted!r}.")
        if len(found) > 1:
            ids = ", ".join(group.id for group in found)
            raise InputError(f"Several groups are named {wanted!r}. Give one of their ids: {ids}.")
        return found[0]

    def leaders(self, group: str) -> Rows[Suggestion]:
        """Up to five members who could lead a group. Never one who opted out or is barred."""
        days = load_settings(self._database).newcomer_days
        found = possible_leaders(self._events.current(), self.group(group).id, days)
        labels = Gate(self._database).people(leader.id for leader in found)
        named = [
            replace(leader, name=labels[leader.id].name, url=labels[leader.id].url)
            for leader in found
            if leader.id in labels
        ]
        return Rows(named[:_LEADERS], Suggestion)

    def model(self) -> "GroupModel":
        """Kept until a new week begins, joins or older posts are imported, or a post goes."""
        from peerwell.vitality.model import MIN_GROUPS, fit_group_model

        events = self._events.current()
        if len(events.groups) >= MIN_GROUPS:  # with fewer, there is nothing slow to keep
            events = self._model_events.given(events)
        return self._model.get(events, lambda: fit_group_model(events))

    def explain(self, group: str) -> Explanation:
        """A group's strengths and weaknesses beside the others: associations, not causes."""
        id_, model = self.group(group).id, self.model()
        if model.problem:
            return Explanation(model.problem, [], [])
        return Explanation("", *model.explain(id_))

    def tables(self, hide_small: bool = False) -> dict[str, Table]:
        """All but the model's. `hide_small` hides counts under five, and what rests on them."""
        events, least = self._events.current(), FEWEST if hide_small else 0
        described = self._tables.get((events, least), lambda: self._describe(events, least))
        return {"groups": tables.groups_table(self.groups(), least), **described}

    def table(self, name: str) -> Table:
        if name not in TABLE_NAMES:
            raise NotFoundError(f"There is no table {name!r}. Try: {', '.join(TABLE_NAMES)}.")
        if name in _MODEL_TABLES:
            return _MODEL_TABLES[name](self.model())
        return self.tables()[name]

    def report(self, hide_small: bool = True) -> Exhibits:
        """Every table, with its figure. It waits for the model."""
        model, settings = self.model(), load_settings(self._database)
        found = self.tables(hide_small) | {name: it(model) for name, it in _MODEL_TABLES.items()}
        least = FEWEST if hide_small else 0
        notes = [remark.written(least) for remark in (model.obstacle, *model.remarks)]
        manifest = workspace_manifest(
            self._database,
            "vitality.report",
            {"hide_small": hide_small},
            fingerprints={"living_posts_per_week": settings.living_posts_per_week},
        )
        return vitality_exhibits(found, list(filter(None, notes)), manifest)

    def _describe(self, events: Events, least: int) -> dict[str, Table]:
        posts = self._each_post_once(events.end)
        by_cohort, by_answer = cohorts.by_cohort(posts), cohorts.by_first_answer(posts)
        return {
            "tenure": tables.tenure_table(cohorts.posts_by_tenure(posts), least),
            "cohorts": tables.retention_table("By when they first posted", by_cohort, least),
            "first-answer": tables.retention_table("By their first thread", by_answer, least),
            "likeness": tables.likeness_table(likeness(events.posts), least),
        }

    def _each_post_once(self, until: float) -> pl.DataFrame:
        """The community as one group: a post counts once, be it in several groups or in none."""
        with self._database.reading():
            posts = queries.public_posts(self._database).filter(pl.col("at") <= until)
            sign_ups = queries.sign_ups(self._database)
            memberships = queries.memberships(self._database)
        group = pl.col("group").fill_null("")
        once = posts.filter(group == group.min().over("member", "thread", "at"))
        return build_events(once.with_columns(group=pl.lit("all")), sign_ups, memberships).posts
