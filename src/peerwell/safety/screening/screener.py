"""`community.safety.screening`: which posts are read when, and by which judge.

A live post gets the careful verdict as it comes. Any other gets the quick one, which the careful
one replaces later. The models are imported on use, since opening a workspace may need none.
"""

import logging
import threading
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

from peerwell.background import Runner
from peerwell.errors import PeerwellError
from peerwell.records import Progress, no_progress
from peerwell.safety.screening import progress as owed
from peerwell.safety.screening.judges import Judges
from peerwell.safety.screening.verdicts import Wording
from peerwell.store import activity, flags
from peerwell.store.database import Database
from peerwell.store.model_files import MODELS_FOLDER
from peerwell.text.plurals import counted

log = logging.getLogger(__name__)

BATCH, BATCH_AGAIN, CAREFUL_BATCH = 2000, 500, 16
PAUSE_SECONDS = 0.2  # between the batches of a pass in the background


class Status(NamedTuple):
    careful: Literal["on", "off", "missing"]
    posts: int
    skimmed: int  # have had only the quick verdict
    again: int  # are still to be read by a changed screen


class Screener:
    def __init__(self, database: Database, on_flags: Callable[[], None]) -> None:
        self._database = database
        self.listeners = [on_flags]  # each is called when there may be new flags
        self.judges = Judges(database)
        self._runner = Runner("Screening again", self._again_in_background)
        self._reading_live = threading.Lock()
        self._stalled_at: int | None = None  # the watermark, when posts were last seen to wait
        self._failure = ""
        self._served = self._closing = False

    def resume(self) -> None:
        """Take up what an upgrade or a kill left undone. If that fails, the posts stay withheld."""
        try:
            if any((self._database.folder / MODELS_FOLDER).glob("screen-*")):
                from peerwell.safety.own_screens import adopt_files

                adopt_files(self._database)
            if activity.holds_posts(self._database):
                self.keep_up()
        except PeerwellError as error:
            log.warning("Posts are waiting to be screened. %s", error)
        self._on_flags()

    def close(self) -> None:
        self._closing = True
        self._runner.finish()

    def catch_up(self) -> None:
        """Screen the posts that nobody has begun on since the last call, as after a kill."""
        reached = owed.watermark(self._database) if owed.count_arrivals(self._database) else None
        if reached is not None and reached == self._stalled_at:
            self.arrivals()
        self._stalled_at = reached

    def arrivals(self, progress: Progress = no_progress) -> None:
        """Screen the posts that are new or edited. The gate withholds each until this has."""
        try:
            self._arrivals(progress)
        except PeerwellError as error:
            self._failure = str(error)
            raise
        self._failure = ""
        self._on_flags()

    def keep_up(self, progress: Progress = no_progress) -> None:
        """Screen the arrivals. Changed screens read the newest posts now, and the rest later."""
        self.arrivals(progress)
        if not owed.is_up_to_date(self._database):
            self._read_again()
        if owed.passes_owed(self._database):
            self._runner.wake(PAUSE_SECONDS)
        flags.forget_removed(self._database, time.time())

    def again(self, progress: Progress = no_progress) -> None:
        """Wait until every new or changed screen has read the posts that came before it."""
        self._finish_passes(progress)
        self._read_carefully(owed.in_doubt(self._database))

    def read_history(self, progress: Progress = no_progress) -> int:
        """Give every post the careful verdict, newest first. Slow, and resumable.

        Returns how many it read. Raises ModelUnavailableError if the encoder cannot be had.
        """
        self._finish_passes(progress)
        self.judges.fetch()
        done, total = 0, owed.count_skimmed(self._database)
        while count := self._read_newest():
            done += count
            progress("Reading carefully", done, max(done, total))
        return done

    def work(self) -> bool:
        """A server's step: load the careful judge, and read a little history. False if idle."""
        self._served = True
        if owed.passes_owed(self._database) and not self._runner.alive:
            self._runner.wake()
        return bool(self.judges.fetch_if_due() and self._read_newest())

    def status(self) -> Status:
        database, judges = self._database, self.judges
        return Status(
            "on" if judges.careful() else "missing" if judges.wanted else "off",
            owed.count_readable(database),
            owed.count_skimmed(database),
            self._count_again(),
        )

    def faults(self) -> list[str]:
        found = []
        if self._failure and (waiting := owed.count_arrivals(self._database)):
            found.append(f"{counted(waiting, 'post')} could not be screened. {self._failure}")
        if self.judges.missing:
            found.append(
                "Posts get only the quick screening, which misses more, since the careful model "
                "is not on this machine. A server keeps trying, and then reads them again."
            )
        return found

    def _on_flags(self) -> None:
        for listener in self.listeners:
            listener()

    def _arrivals(self, progress: Progress) -> None:
        database = self._database
        if not (owed.count_arrivals(database) or owed.live_arrivals(database)):
            return
        from peerwell.safety.screening.reading import read_arrivals

        had_live, total = self._read_live(), owed.count_arrivals(database)
        if had_live and self._served and total > BATCH:  # the import before them sees to the rest
            return
        done, start = 0, owed.watermark(database)
        while posts := owed.arrivals(database, BATCH):
            progress("Screening", done, max(done, total))
            self._read_live()  # any that came meanwhile, which may be among these
            read_arrivals(database, posts)
            done = posts[-1].key - start

    def _read_live(self) -> bool:
        from peerwell.safety.screening.reading import note_tellings, read_live

        with self._reading_live:
            if not (posts := owed.live_arrivals(self._database)):
                return False
            judged = read_live(self._database, posts, judge := self.judges.best())
        self._on_flags()
        note_tellings(self._database, judged, judge)
        return True

    def _finish_passes(self, progress: Progress) -> None:
        from peerwell.safety.screening.reading import screens_in_force

        self.arrivals(progress)
        screens_in_force(self._database)
        done, total = 0, self._count_again()
        while owed.passes_owed(self._database):
            progress("Screening again", done, max(done, total))
            done += self._read_again() or 0

    def _read_again(self) -> int | None:
        from peerwell.safety.screening.reading import read_again

        return read_again(self._database, BATCH_AGAIN)

    def _again_in_background(self) -> float | None:
        return None if self._closing or self._read_again() is None else PAUSE_SECONDS

    def _read_newest(self) -> int:
        return self._read_carefully(owed.newest_skimmed(self._database, CAREFUL_BATCH))

    def _read_carefully(self, posts: list[Wording]) -> int:
        from peerwell.safety.screening.reading import read_carefully

        if not (posts and (judge := self.judges.careful())):
            return 0
        read_carefully(self._database, posts, judge)
        self._on_flags()
        return len(posts)

    def _count_again(self) -> int:
        return sum(owed.count_in(self._database, each) for each in owed.passes_owed(self._database))
