"""Members who could lead a group: those near nine months' tenure who help its newcomers."""

from math import exp, log

import polars as pl

from peerwell.records import Suggestion
from peerwell.store.database import WEEK
from peerwell.vitality.cohorts import replies_to
from peerwell.vitality.events import Events
from peerwell.vitality.group_profile import LATELY

_MONTH_WEEKS = 365.25 / 7 / 12
_BEST_MONTHS = 9
_NEAR_MONTHS = (4, 18)


def possible_leaders(events: Events, group: str, newcomer_days: int) -> list[Suggestion]:
    """The likeliest first, judged by their posts in this group alone. Not yet gated."""
    posts = events.posts.filter(pl.col("group") == group)
    asked = posts.filter("opens", pl.col("tenure_weeks") * 7 <= newcomer_days)
    weeks_now = pl.col("tenure_weeks") + (events.end - pl.col("at")) / WEEK
    helpers = (
        replies_to(asked, posts.drop_nulls("member"))
        .filter(pl.col("at") > events.end - LATELY)
        .group_by("member")
        .agg(helped=pl.col("member_opening").n_unique(), months=weeks_now.max() / _MONTH_WEEKS)
        .filter(pl.col("months").is_between(*_NEAR_MONTHS))
    )
    found = [_suggestion(*row) for row in helpers.iter_rows()]
    return sorted(found, key=lambda leader: (-leader.score, leader.id))


def _suggestion(member: str, helped: int, months: float) -> Suggestion:
    nearness = exp(-2 * log(months / _BEST_MONTHS) ** 2)
    newcomers = "1 newcomer" if helped == 1 else f"{helped:,} newcomers"
    reason = f"A member for {months:.0f} months; replied to {newcomers} here in 26 weeks."
    return Suggestion(member, helped * nearness, reason)
