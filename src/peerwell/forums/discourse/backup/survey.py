"""What the first reading learns: everything that decides who may see what, and no post's text."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from peerwell.arrays import Ints
from peerwell.errors import InputError
from peerwell.forums.discourse.backup import tables
from peerwell.forums.discourse.fields import ANONYMISED, LIKE

_EVERYONE = 0  # the id of that group


class Survey:
    """Posts and likes are many, so each takes only a number or two in an array."""

    def __init__(self, rows: Iterable[tables.Row]) -> None:
        self.as_of = tables.UNDATED.replace(tzinfo=None)
        self.login_required = False
        self.categories: dict[int, tables.Category] = {}
        self.threads: dict[int, tables.Topic] = {}
        self.users: dict[int, tables.User] = {}
        self.drafts: set[int] = set()
        self.anonymous: set[int] = set()
        self.participants: defaultdict[int, list[int]] = defaultdict(list)  # by thread
        self.category_groups: defaultdict[int, set[int]] = defaultdict(set)
        self.group_users: defaultdict[int, list[int]] = defaultdict(list)
        self._hidden_profiles: set[int] = set()
        self._tag_names: dict[int, str] = {}
        self._thread_tags: defaultdict[int, list[int]] = defaultdict(list)
        self._tag_groups: defaultdict[int, set[int]] = defaultdict(set)  # by tag
        self._tag_viewers: defaultdict[int, set[int]] = defaultdict(set)  # by tag group
        self._answers: defaultdict[type[tables.Row], set[int]] = defaultdict(set)
        self._places, self._post_ids, self._liked = array("q"), array("q"), array("q")
        now = datetime.now(UTC).replace(tzinfo=None)
        for row in rows:
            self._add(row)
            for moment in row.times() if isinstance(row, tables.Dated) else ():
                if moment and self.as_of < moment <= now:
                    self.as_of = moment
        # What a backup lacks is removed, so part of one must not pass for the whole.
        if not (self.categories and self.threads and self.users and self._places):
            raise InputError(
                "it lacks the categories, posts, topics or users of a Discourse forum; give a "
                "whole backup, as made under Admin, Backups"
            )

    def likes(self, post_id: int) -> int:
        start, end = self._sorted_likes.searchsorted([post_id, post_id + 1])
        return int(end - start)

    @cached_property
    def accepted(self) -> set[int]:
        """The Solved plugin has moved these twice, and left stale rows behind each time."""
        found = self._answers
        return found[tables.TopicAnswer] or found[tables.SolvedTopic] or found[tables.PostField]

    def post_at(self, thread_id: int, number: int) -> int | None:
        """The id of a thread's post with this number, unless it is withheld."""
        places, ids = self._sorted_posts
        slot = places.searchsorted(place := _place(thread_id, number))
        return int(ids[slot]) if slot < len(places) and places[slot] == place else None

    def tags(self, thread_id: int) -> tuple[str, ...]:
        """Without those that only staff or some group can see."""
        return tuple(
            self._tag_names[tag]
            for tag in self._thread_tags.get(thread_id, ())
            if tag in self._tag_names
            and all(
                _EVERYONE in self._tag_viewers.get(group, {_EVERYONE})
                for group in self._tag_groups.get(tag, ())
            )
        )

    def can_sign_in(self, user: tables.User) -> bool:
        return user.active == "t" and user.staged != "t" and not self._lasts(user.suspended_till)

    def is_suggestible(self, user: tables.User) -> bool:
        return self.can_sign_in(user) and not (
            self._lasts(user.silenced_till)
            or "t" in (user.silenced, user.blocked)
            or user.id in self.anonymous
            or user.id in self._hidden_profiles
            or ANONYMISED.fullmatch(user.username)
        )

    def _lasts(self, until: datetime | None) -> bool:
        return until is not None and until > self.as_of

    @cached_property
    def _sorted_likes(self) -> Ints:
        return np.sort(np.frombuffer(self._liked, np.int64))

    @cached_property
    def _sorted_posts(self) -> tuple[Ints, Ints]:
        places = np.frombuffer(self._places, np.int64)
        order = places.argsort()
        return places[order], np.frombuffer(self._post_ids, np.int64)[order]

    def _add(self, row: tables.Row) -> None:
        match row:
            case tables.PostState() if not row.reason_to_withhold():
                self._places.append(_place(row.topic_id, row.post_number))
                self._post_ids.append(row.id)
            case tables.PostAction(deleted_at=None) if row.post_action_type_id == LIKE:
                self._liked.append(row.post_id)
            case tables.Topic():
                self.threads[row.id] = row
            case tables.Category():
                self.categories[row.id] = row
            case tables.CategoryGroup():
                self.category_groups[row.category_id].add(row.group_id)
            case tables.SharedDraft():
                self.drafts.add(row.topic_id)
            case tables.SiteSetting(name="login_required"):
                self.login_required = row.value == "t"
            case _:
                self._add_person(row)
                self._add_tagging(row)
                self._add_answer(row)

    def _add_answer(self, row: tables.Row) -> None:
        match row:
            case tables.TopicAnswer() | tables.SolvedTopic() if row.answer_post_id:
                self._answers[type(row)].add(row.answer_post_id)
            case tables.PostField(name="is_accepted_answer"):
                self._answers[type(row)].add(row.post_id)

    def _add_person(self, row: tables.Row) -> None:
        match row:
            case tables.User() if row.id > 0:
                self.users[row.id] = row
            case tables.UserOption() if "t" in (row.hide_profile, row.hide_profile_and_presence):
                self._hidden_profiles.add(row.user_id)
            case tables.AnonymousUser() | tables.UserField(name="master_id"):
                self.anonymous.add(row.user_id)
            case tables.GroupUser():
                self.group_users[row.group_id].append(row.user_id)
            case tables.Participant():
                self.participants[row.topic_id].append(row.user_id)

    def _add_tagging(self, row: tables.Row) -> None:
        match row:
            case tables.Tag():
                self._tag_names[row.id] = row.name
            case tables.TopicTag():
                self._thread_tags[row.topic_id].append(row.tag_id)
            case tables.TagGroupMembership():
                self._tag_groups[row.tag_id].add(row.tag_group_id)
            case tables.TagGroupPermission():
                self._tag_viewers[row.tag_group_id].add(row.group_id)


def _place(thread_id: int, number: int) -> int:
    return thread_id << 31 | number
