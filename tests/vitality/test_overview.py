from datetime import timedelta

import numpy as np
import pytest
from builders import day_post
from scipy import stats

from peerwell.vitality.overview import group_activity, overview
from peerwell.vitality.shares import Share


def figures(community, unit="week"):
    return overview(community.database, community.now(), unit, newcomer_days=28)


def exchange(name, day, wait=None):
    """A question and, after `wait` days, its answer."""
    question = day_post(name, "asker", day)
    if wait is None:
        return [question]
    return [question, day_post(f"re {name}", "helper", day + wait, thread_id=name)]


def test_private_ties_alone_give_no_overview(community):
    community.add_posts([day_post("message", "ann", day=0, recipient="bo")])
    assert figures(community) is None


def test_weeks_count_public_posts_and_say_which_are_partial(community):
    community.add_posts(
        [
            day_post("wednesday", "ann", day=2),
            day_post("monday midnight", "ann", day=7, group="Pumps"),
            day_post("again", "ann", day=8, thread_id="monday midnight"),
            day_post("no author", "", day=9),
            day_post("message", "bo", day=9, recipient="ann"),
            day_post("after a silent week", "cy", day=22),
        ]
    )
    weeks = figures(community).periods
    assert [row.period.start.day for row in weeks] == [1, 8, 15, 22]
    assert [(row.posts, row.members) for row in weeks] == [(1, 1), (3, 1), (0, 0), (1, 1)]
    assert [row.period.partial for row in weeks] == [True, False, False, True]
    in_group = group_activity(community.database, "Pumps", community.now(), "week")
    assert list(in_group.values()) == [0, 2, 0, 0]


@pytest.mark.parametrize(
    ("unit", "last_two", "periods", "from_the_start"),
    [("week", [0, 1], 26, False), ("month", [0, 1], 15, True), ("year", [3, 1], 2, True)],
)
def test_periods_follow_the_calendar(community, unit, last_two, periods, from_the_start):
    community.add_posts([day_post(str(day), "ann", day) for day in (0, 59, 365.9, 430)])
    found = figures(community, unit)
    assert [row.posts for row in found.periods[-2:]] == last_two
    assert (len(found.periods), bool(found.maybe_new)) == (periods, from_the_start)


def test_a_thread_counts_only_once_it_has_had_the_whole_time(community):
    old = exchange("quick", 0, 0.5) + exchange("slow", 0, 2) + exchange("never", 0)
    young = exchange("young, answered", 4.5, 0.1) + exchange("young", 5)
    community.add_posts(old + young)
    within = figures(community).answered_within
    assert within["1 day"] == Share(count=1, of=3, too_recent=2)
    assert within["6 hours"] == Share(count=1, of=4, too_recent=1)
    assert within["1 week"].value is None


def test_the_median_wait_agrees_with_scipy(community):
    random = np.random.default_rng(0)
    opened, waits = random.uniform(0, 20, 101), random.exponential(8, 101)
    answered = opened + waits < 20
    rows = [day_post("now", "asker", 20)]
    for n, (day, wait) in enumerate(zip(opened, waits, strict=True)):
        rows += exchange(str(n), day, wait if answered[n] else None)
    community.add_posts(rows)
    curve = stats.ecdf(stats.CensoredData(waits[answered], right=20 - opened[~answered])).sf
    expected = curve.quantiles[curve.probabilities <= 0.5][0]
    assert figures(community).median_wait / timedelta(days=1) == pytest.approx(expected, abs=1e-4)
    assert expected > np.median(waits[answered])


def test_there_is_no_median_when_most_threads_get_no_reply(community):
    community.add_posts(exchange("a", 0) + exchange("b", 0) + exchange("c", 5, 0.1))
    assert figures(community).median_wait is None


def test_a_return_is_a_public_post_after_the_first_day_and_within_the_window(community):
    visits = {"back": (0, 3), "same day": (0, 0.5), "late": (0, 40), "recent": (30, 33)}
    community.add_posts(
        [day_post(f"{name} {day}", name, day) for name, days in visits.items() for day in days]
        + [day_post(str(day), "same day", day, recipient="back") for day in (-100, 5)]
    )
    found = figures(community)
    assert found.returned == Share(count=1, of=3, too_recent=1)
    assert found.periods[4].returned == Share(count=0, of=0, too_recent=1)


@pytest.mark.parametrize(("count", "of"), [(0, 4), (3, 10), (50, 50)])
def test_intervals_agree_with_scipy(count, of):
    expected = stats.binomtest(count, of).proportion_ci(method="wilson")
    assert Share(count, of, 0).interval == pytest.approx(tuple(expected), abs=1e-4)
