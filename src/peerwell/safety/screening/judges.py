"""Gets the careful judge, so that only the server's own thread or a command waits on a download."""

import logging
import math
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from peerwell.background import backoff
from peerwell.errors import ModelUnavailableError
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings

if TYPE_CHECKING:
    from peerwell.safety.harms import Judge

log = logging.getLogger(__name__)

RETRY_SECONDS = 60.0
_LONGEST_RETRY_SECONDS = 3600.0


class Judges:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._loading = threading.Lock()
        self._careful: Judge | None = None
        self._fetched: Judge | None = None
        self._building = False
        self._next_look = self._next_download = 0.0
        self._failed_downloads = 0

    @property
    def wanted(self) -> bool:
        """An empty `embedding_model` asks for no encoder at all."""
        return bool(load_settings(self._database).embedding_model)

    @property
    def missing(self) -> bool:
        """The careful judge is wanted, and was not there when last looked for."""
        return bool(self._next_look) and self._careful is None and self.wanted

    @property
    def awaited(self) -> bool:
        """Posts get the quick verdict for now, though the careful one is wanted."""
        return self._building or self.missing

    @property
    def expected(self) -> bool:
        return self.wanted and not self.missing

    def best(self) -> "Judge":
        from peerwell.safety.harms import quick_judge

        return self.careful() or quick_judge()

    def careful(self) -> "Judge | None":
        """None unless its encoders are on this machine already, and not just now being built."""
        if not self.wanted:
            return None
        with self._loading:
            return None if self._building else self._look()

    def fetch(self) -> "Judge":
        """Download the encoders if need be, unless `embedding_model` is a folder or empty."""
        if not (model := load_settings(self._database).embedding_model):
            raise ModelUnavailableError(
                "The embedding_model setting is empty, so posts get only the quick reading."
            )
        if self._fetched is None:
            try:
                self._fetched = self._load_whole(model)
            finally:
                self._building = False
        return self._fetched

    def fetch_if_due(self) -> "Judge | None":
        if self.wanted and time.monotonic() >= self._next_download:
            try:
                return self.fetch()
            except ModelUnavailableError as error:
                log.warning("Posts get only the quick reading for now. %s", error)
                self._failed_downloads += 1
                wait = backoff(self._failed_downloads, RETRY_SECONDS, _LONGEST_RETRY_SECONDS)
                self._next_download = time.monotonic() + wait
        return self.careful()

    def _load_whole(self, model: str) -> "Judge":
        """With its teacher. While that takes long, posts get the quick verdict and do not wait."""
        with self._loading:
            from peerwell.safety.harms import CarefulJudge, loads_at_once

            self._building = not loads_at_once(model)
        found = self._look() if self._building else self.careful()
        judge = found or self._load(download=not Path(model).expanduser().is_dir())
        if isinstance(judge, CarefulJudge):
            try:
                _ = judge.teacher
            except ModelUnavailableError:  # or every doubtful post would fail to be screened
                self._careful, self._next_look = None, math.inf
                raise
        return judge

    def _look(self) -> "Judge | None":
        if self._careful is None and time.monotonic() >= self._next_look:
            try:
                self._load(download=False)
            except ModelUnavailableError:
                self._next_look = time.monotonic() + RETRY_SECONDS
        return self._careful

    def _load(self, download: bool) -> "Judge":
        from peerwell.safety.harms import careful_judge

        self._careful = careful_judge(download, load_settings(self._database).embedding_model)
        return self._careful
