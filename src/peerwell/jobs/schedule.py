"""When each recurring job is due."""

import time
from collections.abc import Callable

from peerwell.background import backoff
from peerwell.community import Community
from peerwell.rights.tidying import pause_after
from peerwell.store.jobs import MODELS, Kind, last_fit
from peerwell.store.revisions import current_revision

FIRST_RETRY_SECONDS = 5 * 60
LONGEST_RETRY_SECONDS = 6 * 3600
_THEMES_CHECK_SECONDS = 30  # the check reads every thread
_SYNC_RETRY_SECONDS = (60, 5 * 60)  # first and longest: while sync rests, a crisis goes unseen


class Schedule:
    """A model's age is read from its file, so a restart does not put its refit off."""

    def __init__(self, community: Community, clock: Callable[[], float] = time.time) -> None:
        self._community = community
        self._database = community.database
        self._clock = clock
        self._started = clock()
        self._ended: dict[Kind, float] = {}
        self._failures: dict[Kind, int] = {}  # in a row
        self._tidy_began, self._tidy_pause = self._started, pause_after(0)
        self._themes_checked = float("-inf")

    def record(self, kind: Kind, failed: bool) -> None:
        """Note the end of a run."""
        self._ended[kind] = self._clock()
        self._failures[kind] = self._failures.get(kind, 0) + 1 if failed else 0
        if kind == "tidy":
            self._tidy_pause = pause_after(self._clock() - self._tidy_began)

    def is_resting(self, kind: Kind) -> bool:
        """Whether it failed a short while ago."""
        if not (failures := self._failures.get(kind)):
            return False
        rests = (
            _SYNC_RETRY_SECONDS if kind == "sync" else (FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS)
        )
        return self._since(kind) < backoff(failures, *rests)

    def next_due(self) -> Kind | None:
        """The first of the tidy and the refits that is due."""
        if self._tidy_due():
            return "tidy"
        refit = next(filter(self._refit_due, MODELS), None)
        return refit or ("themes" if self._themes_due() else None)

    def sync_due(self) -> bool:
        minutes = self._community.settings.sync_minutes
        is_time = self._since("sync") >= 60 * minutes
        is_retry = self._failures.get("sync") and not self.is_resting("sync")
        return bool(minutes and (is_time or is_retry) and self._community.sync.address)

    def ranker_is_behind(self, factor: int = 1) -> bool:
        """Whether the workspace has changed since the last fit, and grown by that factor."""
        fit = last_fit(self._database, "fit")
        fitted, latest = fit.revision if fit else 0, current_revision(self._database).latest
        return not fitted <= latest <= factor * fitted

    def _tidy_due(self) -> bool:
        waited = min(self._since("tidy"), self._clock() - self._started)
        if self.is_resting("tidy") or waited < self._tidy_pause:
            return False
        self._tidy_began = self._clock()
        return self._community.needs_tidying() or self._community.rights.owes_clean_up()

    def _themes_due(self) -> bool:
        waited = self._clock() - self._themes_checked
        if self.is_resting("themes") or waited < _THEMES_CHECK_SECONDS:
            return False
        # Once due, it stays due until it has run: embedding asks too, to know when to give way.
        if not (due := self._community.subjects.is_due()):
            self._themes_checked = self._clock()
        return due

    def _refit_due(self, kind: Kind) -> bool:
        if self.is_resting(kind):
            return False
        fit = last_fit(self._database, kind)
        if fit is None and kind != "fit":  # nobody has asked for this model
            return False
        if current_revision(self._database).latest == (fit.revision if fit else 0):
            return False
        if self._failures.get(kind) or (fit and not fit.saved_at):  # or damaged, or dropped
            return True
        hours = self._community.settings.refit_hours
        return 0 < 3600 * hours <= self._clock() - (fit.saved_at if fit else self._started)

    def _since(self, kind: Kind) -> float:
        return self._clock() - self._ended.get(kind, float("-inf"))
