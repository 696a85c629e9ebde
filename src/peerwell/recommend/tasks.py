"""The four things that can be suggested."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from peerwell.arrays import Ints
from peerwell.recommend import reasons
from peerwell.recommend.features.answerers import describe_answerers
from peerwell.recommend.features.groups import describe_groups
from peerwell.recommend.features.people import describe_people
from peerwell.recommend.features.threads import describe_threads
from peerwell.recommend.moment import Moment
from peerwell.recommend.scoring import Question, Task
from peerwell.recommend.totals import Features


@dataclass(frozen=True)
class TaskSpec:
    offers: Literal["threads", "groups", "members"]
    candidates: int  # how many are scored, unless a longer list is asked for
    describe: Callable[[Moment, int, int], tuple[Ints, Features]]
    explain: Callable[[Moment, int, Ints], Iterator[reasons.Reason]]
    activity: str  # the feature by which a Most Active list is ordered
    recent_weights: dict[str, float]  # the scoring that needs no fitting


TASKS: dict[Task, TaskSpec] = {
    "threads": TaskSpec(
        "threads",
        120,
        describe_threads,
        reasons.why_threads,
        "posts_1d",
        {"rank": -1.0, "opening_rank": -0.5, "likeness": 2.0, "group_share": 1.0},
    ),
    "groups": TaskSpec(
        "groups",
        200,
        describe_groups,
        reasons.why_groups,
        "posts_7d",
        {"rank": -1.0, "opened_1d": 0.3, "entries_60d": 0.1, "fresh_likeness": 1.0},
    ),
    "people": TaskSpec(
        "members",
        200,
        describe_people,
        reasons.why_people,
        "posts_4d",
        {"posts_4d": 0.6, "meets_7d": 0.3, "fresh_company": 1.0, "group_share": 1.0},
    ),
    "answerers": TaskSpec(
        "members",
        150,
        describe_answerers,
        reasons.why_answerers,
        "joins_30d",
        {
            "joins_4d": 0.3,
            "joins_30d": 0.4,
            "like_joins": 0.3,
            "group_joins": 0.2,
            "fresh_tie": 1.0,
        },
    ),
}


def ask(task: Task, moment: Moment, subject: int, count: int) -> Question:
    """Up to `count` candidates, each described."""
    return Question(task, moment, subject, *TASKS[task].describe(moment, subject, count))
