"""Which of a backup's categories come in, and who may read them."""

from collections.abc import Iterator
from datetime import UTC

from peerwell.errors import InputError
from peerwell.forums.discourse.backup.survey import Survey
from peerwell.forums.discourse.backup.tables import Category
from peerwell.forums.discourse.links import category_link
from peerwell.records import Board, Group, GroupAccess, Notice, Record, Remembered
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.options import ReadOptions

_RESTRICTED, _UNKNOWN = "restricted category", "unknown category"
_GONE = -1  # a saved choice names a category that has been deleted


class Categories:
    def __init__(self, survey: Survey, options: ReadOptions) -> None:
        self._survey = survey
        exclusions = Exclusions(options.exclude_groups)
        every = survey.categories.values()
        self._excluded = {item.id for item in every if exclusions.cover(item.names())}
        self._missing = exclusions.missing()
        self._named = set(map(self._find, options.restricted_groups))
        self._included = set(map(self._find, options.include_groups))
        self._reasons = {item.id: self._judge(item) for item in every}
        self._readers = {item.id: self._find_readers(item) for item in every}

    def reason_to_withhold(self, category_id: int | None) -> str:
        return "private" if category_id is None else self._reasons.get(category_id, _UNKNOWN)

    def is_shown_to(self, category_id: int | None, user_id: int) -> bool:
        if category_id is None or self.reason_to_withhold(category_id):
            return False
        readers = self._readers[category_id]
        return readers is None or user_id in readers

    def records(self) -> Iterator[Record]:
        yield from self._missing
        as_of = self._survey.as_of.replace(tzinfo=UTC)
        for id_, category in self._survey.categories.items():
            readers = self._readers[id_]
            listed = None if readers is None else tuple(map(str, sorted(readers)))
            yield GroupAccess(str(id_), listed, as_of)
            option = "include_groups" if self._included else ""
            public = readers is None
            yield Board(
                str(id_), category.name, public, 0, option if public else "restricted_groups"
            )
            if not self._reasons[id_]:
                yield Group(str(id_), category.name, category_link(id_, category.slug))
        # By id alone: a notice is kept with its job, and a name can be private.
        if left_out := [id_ for id_, reason in self._reasons.items() if reason == _RESTRICTED]:
            yield Notice(
                f"Restricted categories were left out, by id: {', '.join(map(str, left_out))}. "
                "To serve one to those who may read it, name it (--restricted-group ID)."
            )

    def _find(self, written: str) -> int:
        wanted, every = written.strip().casefold(), self._survey.categories.values()
        found = [item.id for item in every if str(item.id) == wanted] or [
            item.id for item in every if wanted and wanted in map(str.casefold, item.names())
        ]
        if not found and isinstance(written, Remembered):
            return _GONE
        if len(found) != 1:
            raise InputError(
                f"it has {len(found) or 'no'} categories with the id or name {written!r}; "
                "give the id of one"
            )
        return found[0]

    def _lineage(self, category: Category) -> list[Category]:
        """The category and those above it, as far as they are known."""
        lineage = [category]
        while (above := lineage[-1].parent_category_id) in self._survey.categories:
            if above is None or (parent := self._survey.categories[above]) in lineage:
                break
            lineage.append(parent)
        return lineage

    def _judge(self, category: Category) -> str:
        lineage = self._lineage(category)
        if lineage[-1].parent_category_id is not None:  # an absent parent, or a loop
            return _UNKNOWN
        if any(item.id in self._excluded for item in lineage):
            return EXCLUDED
        if self._included and (self._included | self._named).isdisjoint(it.id for it in lineage):
            return EXCLUDED
        is_open = all(item.read_restricted == "f" for item in lineage)
        return "" if is_open or category.id in self._named else _RESTRICTED

    def _find_readers(self, category: Category) -> set[int] | None:
        """Those who pass every restriction on the way down. None if there is no restriction."""
        survey = self._survey
        locks = [item for item in self._lineage(category) if item.read_restricted != "f"]
        if not locks:
            return None
        if self._reasons[category.id]:  # who is in a category that stays out is not kept
            return set()
        readers = {id_ for id_, user in survey.users.items() if survey.can_sign_in(user)}
        for lock in locks:
            groups = survey.category_groups[lock.id]
            readers &= {user for group in groups for user in survey.group_users[group]}
        return readers
