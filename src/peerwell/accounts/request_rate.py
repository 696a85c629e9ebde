"""How many requests one key or person may make in a minute."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Literal

from peerwell.settings import Settings
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings

Caller = tuple[Literal["key", "staff", "member"], str]


class RequestRate:
    """Counts by who is asking and never by address, which everyone behind a proxy shares."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.monotonic) -> None:
        self._load_settings = partial(load_settings, database)
        self._clock = clock
        self._lock = threading.Lock()
        self._counts: Counter[Caller] = Counter()
        self._settings = Settings()
        self._minute_ends = -math.inf

    def wait(self, caller: Caller) -> int:
        """Count a request. Returns 0, or the seconds until the caller may ask again."""
        with self._lock:
            now = self._clock()
            if now >= self._minute_ends:
                self._settings = self._load_settings()
                self._minute_ends = now + 60
                self._counts.clear()
            self._counts[caller] += 1
            limit = self._limit(caller)
            return math.ceil(self._minute_ends - now) if 0 < limit < self._counts[caller] else 0

    def _limit(self, caller: Caller) -> int:
        if caller[0] == "key":
            return self._settings.key_requests_per_minute
        return self._settings.person_requests_per_minute
