"""Who posts in each group, and how often its threads get a reply."""

from dataclasses import dataclass

import polars as pl

from peerwell.store.database import WEEK
from peerwell.vitality.cohorts import ANSWER_WEEKS, BANDS, TENURE_BAND, replies_to
from peerwell.vitality.events import Events
from peerwell.vitality.shares import Share

LATELY = 26 * WEEK


@dataclass(frozen=True)
class GroupProfile:
    members: dict[str, int]  # who posted lately, by their tenure when they last did
    answered: Share  # of the threads opened lately
    members_ever: int
    maybe_new: int  # who posted lately, and may be newcomers or old hands


def group_profiles(events: Events) -> dict[str, GroupProfile]:
    posts, lately = events.posts, pl.col("at") > events.end - LATELY
    members = posts.drop_nulls("member").unique(["group", "member"], keep="last")
    ever = dict(members.group_by("group").len().iter_rows())
    bands = members.filter(lately).group_by("group", band=TENURE_BAND).len()
    mix = {(group, band): count for group, band, count in bands.iter_rows()}
    answered = _answered(posts.filter("opens", lately), events) if events.has_threads else {}
    return {
        group: GroupProfile(
            {band: mix.get((group, band), 0) for band in BANDS.values()},
            answered.get(group, Share(0, 0, 0)),
            ever.get(group, 0),
            mix.get((group, None), 0),
        )
        for group in events.groups
    }


def _answered(openings: pl.DataFrame, events: Events) -> dict[str, Share]:
    limit = ANSWER_WEEKS * WEEK
    replies = replies_to(openings.unique("thread"), events.posts)
    in_time = replies.filter(pl.col("at") - pl.col("at_opening") <= limit)["thread"].implode()
    known = pl.col("at") + limit <= events.end
    counts = openings.group_by("group").agg(
        count=(known & pl.col("thread").is_in(in_time)).sum(), of=known.sum(), recent=(~known).sum()
    )
    return {group: Share(*figures) for group, *figures in counts.iter_rows()}
