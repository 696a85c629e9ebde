"""The calls that record what became of suggestions, and who is not to be suggested."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import get_args

from peerwell.browse import Browse
from peerwell.errors import InputError, NotFoundError
from peerwell.recommend import queries
from peerwell.recommend.helping.workload import RequestOutcomes, request_outcomes
from peerwell.records import HelpRequest, Offer, Restriction, RestrictionKind
from peerwell.settings import settings_from_environment
from peerwell.store import activity
from peerwell.store.database import Database
from peerwell.store.erasure.erasures import is_erased
from peerwell.store.gate import Gate, SuggestionGate
from peerwell.store.preferences import load_settings, save_settings
from peerwell.store.sensitive import sensitive_ids

MOST_DAYS = 36_500


def seconds(now: datetime | None) -> float:
    """A time with no zone is UTC, and no time at all is the real clock's."""
    return time.time() if now is None else now.replace(tzinfo=now.tzinfo or UTC).timestamp()


class Feedback:
    """Every call is safe to repeat."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def record_impressions(
        self, member: str, groups: Iterable[str], now: datetime | None = None
    ) -> None:
        """Note that a member, who need not have posted, was shown these suggested groups."""
        member = _id(member)
        shown = [groups] if isinstance(groups, str) else list(map(str, groups))
        with self._database.writing():  # so that no group goes between the check and the note
            known = Gate(self._database, member).groups(shown)
            if missing := [group for group in shown if group not in known]:
                raise NotFoundError(f"There is no group with the id {missing[0]!r}.")
            newcomer = self._gate(member, now).viewer_is_new
            queries.add_impressions(self._database, member, known, seconds(now), newcomer)

    def record_request(
        self, thread: str, helper: str, now: datetime | None = None, *, by: str = ""
    ) -> None:
        """Note a request to answer a thread. Raises InputError if the helper may not be asked."""
        thread, helper = str(thread), str(helper)
        with self._database.writing():  # so that two requests cannot both take the last place
            asker = Browse(self._database).thread(thread).opening.author
            self._require_member(helper)
            if any(request.member == helper for request in self.requests(thread)):
                return
            gate, at = self._gate(asker or None, now), seconds(now)
            cap = gate.settings.requests_per_helper
            if queries.requests_in_busiest_week(self._database, helper, at) >= cap:
                raise InputError(
                    f"This member has had the week's limit of requests ({cap}). Ask someone else."
                )
            if not gate.answerers(thread, [helper]):
                raise InputError(
                    "This member may not be asked about this thread. Ask someone else."
                )
            sql = "INSERT INTO help_requests VALUES (?, ?, ?, ?)"
            self._database.execute(sql, [thread, helper, at, by])

    def undo_request(self, thread: str, helper: str) -> None:
        """Take back a request that was recorded by mistake."""
        sql = "DELETE FROM help_requests WHERE thread_id = ? AND member = ?"
        self._database.write(sql, [str(thread), str(helper)])

    def requests(self, thread: str) -> list[HelpRequest]:
        """Who has been asked to answer a thread, earliest first."""
        return queries.requests_for(self._database, str(thread))

    def outcomes(self, days: int = 90, now: datetime | None = None) -> RequestOutcomes:
        """How many of the requests of the last `days` led to a reply."""
        if not 1 <= days <= MOST_DAYS:
            raise InputError(f"days must be from 1 to {MOST_DAYS:,}, not {days}.")
        present = seconds(activity.newest_post_time(self._database))
        return request_outcomes(self._database, days, min(present, seconds(now)), seconds(now))

    def dismiss(self, member: str, kind: Offer, item: str) -> None:
        """Never again suggest one of the "threads", "groups" or "people" to a member."""
        if kind not in get_args(Offer):
            raise InputError(f"The kind is one of {', '.join(get_args(Offer))}, not {kind!r}.")
        item = str(item)
        if kind == "people":
            self._require_member(item)
        elif not getattr(Gate(self._database, staff=True), kind)([item]):
            raise NotFoundError(f"None of the {kind} has the id {item!r}.")
        with self._database.writing():
            if not is_erased(self._database, _id(member)):
                sql = "INSERT OR IGNORE INTO dismissals VALUES (?, ?, ?)"
                self._database.execute(sql, [_id(member), kind, item])

    def undo_dismissal(self, member: str, kind: Offer, item: str) -> None:
        sql = "DELETE FROM dismissals WHERE member = ? AND kind = ? AND item = ?"
        self._database.write(sql, [str(member), kind, str(item)])

    def opt_out(self, member: str, *, undo: bool = False, in_advance: bool = False) -> None:
        """At their own wish, suggest a member to nobody. `in_advance` accepts an unknown id."""
        self._restrict(_id(member), "opt-out", undo, in_advance)

    def bar(self, member: str, *, undo: bool = False, in_advance: bool = False) -> None:
        """Suggest a member and their threads to nobody, and nobody to them.

        `in_advance` accepts an unknown id.
        """
        self._restrict(_id(member), "bar", undo, in_advance)

    def restrictions(self, member: str | None = None) -> list[Restriction]:
        """The opt-outs and bars in force, for one member or for all."""
        return queries.restrictions(self._database, None if member is None else str(member))

    def sensitive_groups(self) -> set[str]:
        """The ids of the groups in the setting `sensitive_groups`."""
        return sensitive_ids(self._database, load_settings(self._database))

    def mark_sensitive(self, group: str, *, undo: bool = False) -> None:
        """Add one group, by its id, to the setting `sensitive_groups`."""
        if "sensitive_groups" in settings_from_environment():
            raise InputError("PEERWELL_SENSITIVE_GROUPS sets these on the server. Change it there.")
        with self._database.writing():
            marked, chosen = self.sensitive_groups(), {Browse(self._database).group(str(group)).id}
            marked = marked - chosen if undo else marked | chosen
            save_settings(self._database, {"sensitive_groups": "|".join(marked)})

    def _restrict(self, member: str, kind: RestrictionKind, undo: bool, in_advance: bool) -> None:
        # A mistyped id must not pass for a member who is now protected.
        if not (in_advance or self.restrictions(member)):
            self._require_member(member)
        queries.set_restriction(self._database, member, kind, not undo)

    def _require_member(self, member: str) -> None:
        if not activity.has_member(self._database, member):
            raise NotFoundError(f"No member has the id {member!r}.")

    def _gate(self, viewer: str | None, now: datetime | None) -> SuggestionGate:
        present = now or activity.newest_post_time(self._database)
        return SuggestionGate(self._database, viewer, seconds(present), seconds(now))


def _id(member: str) -> str:
    if not str(member).strip():
        raise InputError("Give the member's id.")
    return str(member)
