"""Statuses, and the lift that they give in suggestions."""

import json
import math

import numpy as np
import polars as pl
import pytest
from builders import at, day_post, ids
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.recommend.queries import groups_with_status
from peerwell.store.database import DAY
from peerwell.vitality.events import build_events, load_events
from peerwell.vitality.status import assess_groups

WEEKS = 30
END = 7 * WEEKS - 1  # the day of the newest post
WEEKLY = {
    "Busy": [12] * WEEKS,
    "Even": [4] * WEEKS,
    "Quiet": [1, 0] * (WEEKS // 2),
    "Close": [2] * WEEKS,
    "Slipping": [10] * (WEEKS - 4) + [2] * 4,
    "Hushed": [2] * (WEEKS - 5) + [0] * 5,
    "Gone": [5] * (WEEKS - 10) + [0] * 10,
    "Growing": [1] * (WEEKS - 4) + [12] * 4,
}


def weekly_posts(group, counts):
    return [
        day_post(f"{group}{week}.{n}", f"{group}{n}", 7 * week + 6 - n / 10, group=group)
        for week, count in enumerate(counts)
        for n in range(count)
    ]


@pytest.fixture
def forum(community):
    community.add_posts(row for item in WEEKLY.items() for row in weekly_posts(*item))
    return community


def outlooks(community):
    found = assess_groups(load_events(community.database), community.settings)
    return {outlook.group: outlook for outlook in found}


def scores(community, member, day=END):
    return {item.id: item.score for item in community.recommend_groups(member, now=at(24 * day))}


def test_each_kind_of_group_gets_its_status(forum):
    found = outlooks(forum)
    assert {group: (outlook.status, outlook.trend) for group, outlook in found.items()} == {
        "Busy": ("thriving", "level"),
        "Even": ("steady", "level"),
        "Quiet": ("quiet", "level"),
        "Close": ("near critical mass", "level"),
        "Slipping": ("fading", "falling"),
        "Hushed": ("fading", "falling"),
        "Gone": ("dormant", "falling"),
        "Growing": ("thriving", "rising"),
    }
    assert found["Slipping"].weekly == tuple(WEEKLY["Slipping"][-26:])
    assert found["Slipping"].posts_per_week == 2
    assert "from 10 posts a week to 2," in found["Slipping"].advice
    assert "for 10 weeks" in found["Gone"].advice
    assert found["Busy"].low <= 48 <= found["Busy"].high


@pytest.mark.parametrize(
    ("weekly", "status", "advice"),
    [
        ([40] * 26 + [24] * 4, "thriving", "slowed from 40 posts a week to 24"),
        ([60] * 26 + [8] * 4, "fading", "fallen from 60"),
        ([1, 0, 0] * 8 + [0] * 6, "dormant", "for 8 weeks"),
        ([1, 0, 0] * 9 + [0] * 3, "quiet", "for 5 weeks"),  # it never had a conversation to lose
        ([0] * 28 + [2, 2], "new", "too new"),
        ([0] * 26 + [30, 9, 0, 0], "new", "too new"),
    ],
)
def test_size_and_age_count(community, weekly, status, advice):
    community.add_posts(weekly_posts("Busy", WEEKLY["Busy"]) + weekly_posts("Group", weekly))
    outlook = outlooks(community)["Group"]
    assert outlook.status == status
    assert advice in outlook.advice
    assert (outlook.trend == "no trend yet") == (status == "new")


def test_a_fading_group_with_a_higher_forecast_says_why(community):
    weekly = [14] * 26 + [4] * 4
    community.add_posts(weekly_posts("Busy", WEEKLY["Busy"]) + weekly_posts("Group", weekly))
    fading, even = (outlooks(community)[group] for group in ("Group", "Busy"))
    assert (fading.status, fading.posts_per_week, fading.mean / 4 > 5) == ("fading", 4, True)
    assert "only part of the way back to its earlier 14" in fading.note
    assert fading.advice.endswith(fading.note)
    assert even.note == ""


def test_fading_tells_a_real_fall_from_bursts(community):
    random = np.random.default_rng(0)
    rates = np.tile(np.geomspace(0.3, 15, 300)[:, None], WEEKS)
    fallen = np.arange(200, 300, 3)
    rates[fallen, -4:] /= 5
    weekly = random.negative_binomial(rates / 2, 1 / 3)
    rows = [
        (str(group), None, "t", 7 * DAY * week, True)
        for (group, week), count in np.ndenumerate(weekly)
        for _ in range(count)
    ]
    schema = {"group": str, "member": str, "thread": str, "at": float, "opens": bool}
    events = build_events(pl.DataFrame(rows, schema, orient="row"))
    fading = np.zeros(len(rates), bool)
    for outlook in assess_groups(events, community.settings):
        fading[int(outlook.group)] = outlook.status == "fading"
    assert fading[fallen].mean() >= 0.75
    assert np.delete(fading, fallen).mean() <= 0.06


def test_the_line_is_a_setting(forum):
    forum.configure(living_posts_per_week=15)
    assert outlooks(forum)["Busy"].status == "near critical mass"
    assert "the 15 that keep" in outlooks(forum)["Busy"].advice


def test_a_brand_new_community(community):
    assert outlooks(community) == {}
    community.add_posts(weekly_posts("First", [1]))
    assert "too new" in outlooks(community)["First"].advice


def test_the_lift_is_modest_and_goes_to_members_who_fit(forum):
    visits = [("Close0", "Quiet"), ("Close1", "Quiet"), ("fits", "Quiet"), ("Busy0", "Quiet")]
    forum.add_posts(
        day_post(f"v{n}", member, 100, group=group)
        for n, (member, group) in enumerate([*visits, ("other", "Gone")])
    )
    asked = [("fits", END), ("other", END), ("stranger", END), ("fits", 150), ("fits", END + 30)]
    before = [scores(forum, *question) for question in asked]
    forum.fit()
    after = [scores(forum, *question) for question in asked]
    assert after[0] == pytest.approx(before[0] | {"Close": before[0]["Close"] + math.log(1.25)})
    assert after[1:] == before[1:]
    forum.configure(sensitive_groups="Close")
    assert "Close" not in ids(forum.recommend_groups("fits"))


def test_fitting_again_replaces_the_statuses(forum):
    def near():
        return groups_with_status(forum.database, "near critical mass", forum.now().timestamp())

    forum.fit()
    assert near() == {"Close"}
    forum.configure(living_posts_per_week=100)
    forum.fit()
    assert near() == set()


def test_the_command(forum):
    command = ["-w", str(forum.folder), "evaluate", "vitality"]
    result = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert (result["groups"], result["origins"], len(result["methods"])) == (8, 19, 3)
    assert "tuned exponential average" in CliRunner().invoke(app, command).stdout


def test_the_command_gives_no_reply_rate_for_a_new_group(community):
    community.add_posts(day_post(f"a{day}", "ann", day, group="New", thread="t") for day in (0, 1))
    shown = CliRunner().invoke(app, ["-w", str(community.folder), "vitality", "New"]).stdout
    assert "0 (under 4 weeks), 0 (4 to 40 weeks), 0 (over 40 weeks), 1 (not known yet)" in shown
    assert "answered in a week: too soon to tell" in shown
