"""What came of the requests to help, and how much more each member may be asked."""

import math
from collections import Counter
from dataclasses import dataclass

from peerwell.store.database import DAY, WEEK, Database
from peerwell.store.flags import WITHHOLDS

_TIME_TO_REPLY = 3 * DAY
_REMEMBERED = 8 * WEEK

# A request is `settled` only by the posts' own time, so an old export blames nobody.
_REQUESTS = f"""SELECT r.member, r.at, r.at + {_TIME_TO_REPLY} <= :present AS settled,
        EXISTS (SELECT 1 FROM posts p
            WHERE p.thread_id = t.id AND +p.author = r.member AND p.created_at >= r.at
            AND NOT EXISTS (SELECT 1 FROM flags WHERE post_key = p.key AND {WITHHOLDS})) AS replied,
        coalesce(t.first_reply_at BETWEEN r.at AND r.at + {DAY}, 0) OR EXISTS (SELECT 1 FROM posts p
            WHERE p.thread_id = t.id AND +p.author = r.member) AS excused
    FROM help_requests r CROSS JOIN threads t ON t.id = r.thread_id
    WHERE r.at > :since AND r.at <= :clock ORDER BY r.at"""


@dataclass(frozen=True)
class RequestOutcomes:
    """What came of the requests to help in the last `days`."""

    days: int
    asked: int
    replied: int  # the member went on to post in the thread
    too_soon: int  # no reply yet, but the posts do not reach three days past the request


def request_outcomes(
    database: Database, days: int, present: float, clock: float
) -> RequestOutcomes:
    given = {"since": clock - days * DAY, "present": present, "clock": clock}
    rows = database.execute(_REQUESTS, given).fetchall()
    too_soon = sum(not (row["replied"] or row["settled"]) for row in rows)
    return RequestOutcomes(days, len(rows), sum(row["replied"] for row in rows), too_soon)


class Workload:
    """Each request that a member has let pass, since the last that they took up, takes one from
    their weekly cap. One is always left, so that they can come back."""

    def __init__(self, database: Database, cap: int, present: float, clock: float) -> None:
        self._cap = cap
        sql = "SELECT member FROM help_requests WHERE at > ? AND at <= ?"
        self._this_week = Counter(database.column(sql, [clock - WEEK, clock]))
        self._passed: Counter[str] = Counter()
        given = {"since": clock - _REMEMBERED, "present": present, "clock": clock}
        for member, _, settled, replied, excused in database.execute(_REQUESTS, given):
            if replied:
                del self._passed[member]
            elif settled and not excused:
                self._passed[member] += 1

    def room(self, member: str) -> int:
        """How many more threads they may be proposed for this week."""
        return max(0, max(1, self._cap - self._passed[member]) - self._this_week[member])

    def discount(self, member: str) -> float:
        """What to take from their log odds."""
        return math.log1p(self._passed[member])
