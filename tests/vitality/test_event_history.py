import numpy as np
import polars as pl
import pytest
from builders import day_post

from peerwell.store.database import WEEK
from peerwell.vitality import features
from peerwell.vitality.events import TENURES, build_events, load_events
from peerwell.vitality.features import FEATURES, group_features
from peerwell.vitality.model import fit_group_model

NAMES = [feature.name for feature in FEATURES]


def posts(*rows):
    """Each row is a group, a member and a time in weeks."""
    frame = pl.DataFrame(rows, ["group", "member", "at"], orient="row")
    return frame.with_columns(pl.col("at") * WEEK, thread=pl.lit("t"), opens=False)


def memberships(*rows):
    times = {"earliest": pl.Float64, "latest": pl.Float64}
    frame = pl.DataFrame(rows, {"group": pl.String, "member": pl.String, **times}, orient="row")
    return frame.with_columns(pl.col(*times) * WEEK)


def random_posts(seed, groups=12, size=1500, start=0, end=60, spread=1.0):
    rng = np.random.default_rng(seed)
    weights = np.exp(spread * np.linspace(-1, 1, groups))
    group = rng.choice(groups, size, p=weights / weights.sum())
    return pl.DataFrame(
        {
            "group": [f"g{number:02}" for number in group],
            "member": rng.integers(0, 300, size).astype(str),
            "at": np.append(rng.uniform(start, end, size - 1), end) * WEEK,
            "thread": "t",
            "opens": rng.random(size) < 0.3,
        }
    ).with_columns(pl.col("member").replace("0", None))


def test_weeks_end_at_the_newest_public_post(community):
    community.add_posts(
        [
            day_post("1", "ann", 0, group="a|b"),
            day_post("2", "bob", 8, thread="1"),
            day_post("3", "", 29, thread="1", group="b"),
            day_post("4", "ann", 30, group="c"),
            day_post("5", "ann", 50, recipient="bob"),
            day_post("6", "ann", -100, recipient="bob"),
        ]
    )
    events = load_events(community.database)
    assert events.groups == ("a", "b", "c")
    assert events.first_week.tolist() == [0, 0, 4]
    assert events.counts("posts").tolist() == [[1, 1, 0, 0, 0], [1, 1, 0, 0, 1], [0, 0, 0, 0, 1]]
    assert [events.counts("posts", tenure).sum() for tenure in TENURES] == [4, 1, 0, 1]
    assert (events.counts("discussions").sum(), events.counts("joins").sum()) == (3, 5)


def test_an_empty_community_has_no_model(community):
    events = load_events(community.database)
    assert events.counts("joins").shape == (0, 0)
    assert "needs 10" in fit_group_model(events).problem


def test_a_censored_join_is_prorated_but_known_only_at_its_end():
    events = build_events(
        posts(("a", "ann", 0.5), ("a", "bob", 6.5), ("a", "ann", 8.0)),
        pl.DataFrame({"member": ["bob"], "at": [WEEK]}),
        memberships(("a", "bob", 2.5, 8.0)),
    )
    young = [1, 0, 0.125, 0.25, 0.25, 0, 0, 0]
    middle = [0, 0, 0, 0, 0, 0.25, 0.125, 0]
    assert events.counts("joins", "young")[0] == pytest.approx(young)
    assert events.counts("joins", "middle")[0] == pytest.approx(middle)
    assert events.counts("joins")[0] == pytest.approx(np.add(young, middle))
    assert events.counts("joins", known=True)[0].tolist() == [1, 0, 0, 0, 0, 0, 1, 0]


def test_features_match_their_definitions():
    events = build_events(random_posts(0), None, memberships(("g01", "early", -3.0, -3.0)))
    found, week = group_features(events), 50
    values = dict(zip(NAMES, found.values[found.weeks.tolist().index(week)].T, strict=True))
    assert len(values) == 98
    month = events.counts("posts", "middle")[:, :week] @ 0.5 ** (np.arange(week)[::-1] / 4)
    assert values["posts_middle_month"] == pytest.approx(np.log1p(month))

    start = events.weeks[week]
    joins = events.joins.filter(pl.col("at") <= start)
    joined = sum(np.expm1(values[f"joins_{tenure}_total"]) for tenure in TENURES)
    assert joined.sum() == pytest.approx(len(joins))
    members = joins["member"].unique().to_numpy()
    likeness = np.corrcoef(
        [np.isin(members, joins.filter(group=group)["member"]) for group in events.groups]
    ) - np.eye(12)
    borrowed = likeness @ np.log1p(month) / np.abs(likeness).sum(axis=1)
    assert values["similar_posts_middle_month"] == pytest.approx(borrowed)

    last = events.posts.filter(pl.col("at") <= start, group="g03").group_by("member").last()
    idle = (start - last["at"].to_numpy()) / WEEK
    weight, age = 0.5 ** (idle / 26), last["tenure_weeks"].to_numpy() + idle
    assert values["active"][3] == pytest.approx(np.log1p(weight.sum()))
    assert values["active_old"][3] == pytest.approx(weight @ (age >= 40) / (weight @ (age >= 0)))


def test_no_feature_changes_when_later_events_do():
    early = random_posts(0, end=45)
    listed = memberships(*((f"g{n % 12:02}", str(n), None, 60.0) for n in range(1, 400)))
    one, other = (
        group_features(build_events(pl.concat([early, random_posts(seed, start=45)]), None, listed))
        for seed in (1, 2)
    )
    same = one.weeks <= 45
    np.testing.assert_allclose(one.values[same], other.values[same], atol=1e-12)
    assert not np.allclose(one.values[~same][0], other.values[~same][0])


def test_past_the_limits_the_quietest_groups_and_oldest_weeks_go(monkeypatch):
    events = build_events(random_posts(0, groups=14, spread=2))
    whole = group_features(events)
    monkeypatch.setattr(features, "MOST_GROUPS", 12)
    monkeypatch.setattr(features, "MOST_GROUP_WEEKS", 12 * 30)
    part = group_features(events)
    assert part.rows.tolist() == list(range(2, 14))
    np.testing.assert_allclose(part.values[..., :49], whole.values[-31:, 2:, :49])
    model = fit_group_model(events)
    assert "12 groups" in model.notes[0]
    assert "last 30 weeks" in model.notes[1]
    assert model.explain("g00") == ([], [])


def test_the_model_finds_that_busy_groups_stay_busy():
    model = fit_group_model(build_events(random_posts(0, groups=30, size=4000, spread=2)))
    assert model.problem == ""
    risks = {risk.feature: risk for risk in model.risks if risk.event == "posts"}
    assert risks["active"].low > 1
    assert risks["active"].cluster == risks["posts_middle_total"].cluster
    shared = {(row.step, row.feature) for row in model.selected if row.scope == "shared"}
    assert len(shared) == 8
    assert "tends to go with more" in model.explain("g29")[0][0]
    assert "tends to go with fewer" in model.explain("g00")[1][0]


def test_too_few_events_are_explained():
    model = fit_group_model(build_events(random_posts(0, size=60)))
    assert "needs 100 events" in model.problem
    assert model.explain("g00") == ([], [])


def test_whoever_may_be_an_old_hand_is_no_newcomer(community):
    community.add_posts([day_post(str(day), "ann", day, group="a") for day in (0, 1, 50)])
    events = load_events(community.database)
    assert [events.counts("posts", tenure).sum() for tenure in TENURES] == [0, 1, 0, 2]
