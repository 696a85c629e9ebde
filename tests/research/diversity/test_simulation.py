from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import peerwell
from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.research.diversity import outcomes
from peerwell.research.diversity.behaviour import find_turns, learn_behaviour, rates
from peerwell.research.diversity.forum import JOIN_FEATURES, Forum, Post
from peerwell.research.diversity.policies import POLICIES, Suggester
from peerwell.research.diversity.simulation import Assumptions, Simulation
from peerwell.settings import Settings
from peerwell.store.database import DAY
from peerwell.vitality.status import save_statuses

GROUPS, START = 24, 19_000
PLANTED = np.array([name == "group's posts, week" for name in JOIN_FEATURES]) * 0.6


@pytest.fixture(scope="module")
def forum():
    """Members join by last week's posts alone, and return to any of their groups."""
    random, forum = np.random.default_rng(0), Forum(GROUPS)
    for number in range(1400):
        day, member = START + number / 7, int(random.integers(number // 20, number // 20 + 30))
        own = forum.groups_of(member)
        if number < GROUPS:
            group = number
        elif not len(own) or random.random() < 0.3:
            options = forum.to_join(member, day)
            chances = rates(options, PLANTED)
            group = random.choice(options.groups, p=chances / chances.sum())
        else:
            group = random.choice(own)
        forum.add(Post(day, member, int(group)))
    return forum


@pytest.fixture(scope="module")
def simulation(forum):
    rows = [(str(group), str(member), day * DAY) for day, member, group in forum.posts]
    return Simulation(pl.DataFrame(rows, ["group", "member", "at"], orient="row"), Settings())


@pytest.fixture(scope="module")
def community(forum, tmp_path_factory):
    with peerwell.Community(tmp_path_factory.mktemp("groups")) as community:
        community.add_posts(
            {"post_id": n, "author": member, "group": group, "created_at": time_of(day)}
            for n, (day, member, group) in enumerate(forum.posts)
        )
        yield community


def time_of(day):
    return datetime.fromtimestamp(day * DAY, UTC)


def test_the_planted_way_of_joining_is_learnt(forum):
    learnt = learn_behaviour(Forum(GROUPS), find_turns(forum.posts)).joining
    features = forum.to_join(1000, forum.posts[-1].day).features
    assert np.corrcoef(learnt @ features, PLANTED @ features)[0, 1] > 0.9
    assert np.std(learnt @ features) == pytest.approx(np.std(PLANTED @ features), rel=0.3)


def test_outcomes_of_twin_groups_and_separate_ones():
    def history(members):  # each group has three posts a week, by three members
        return [
            Post(week * 7.0, members(group) + member, group)
            for week in range(14)
            for group in range(4)
            for member in range(3)
        ]

    assert outcomes.measure(history(lambda _: 0), 0, 3) == pytest.approx((4, 4, 1, 1, 1))
    assert outcomes.measure(history(lambda g: 3 * g), 0, 3) == pytest.approx((4, 4, 0, 4, 1))
    assert outcomes.measure(history(lambda g: 3 * g), 0, 3.1).living == 0


def test_a_list_that_pulls_nobody_changes_nothing(simulation):
    control = simulation.run("none", Assumptions(), seed=1)
    assert simulation.run("random", Assumptions(pull=1), seed=1) == control
    assert simulation.run("none", Assumptions(), seed=2) != control


def test_followed_blindly_a_popular_list_narrows_and_a_random_one_does_not(simulation):
    assumed = Assumptions(length=2, blind=1)
    (popular, steered), (random, _) = (simulation.run(p, assumed, 0) for p in ("popular", "random"))
    assert steered == 1
    assert popular.spread < random.spread - 3
    assert popular.overlap > random.overlap
    assert simulation.run("popular", Assumptions(length=2, blind=1, added=1), 0)[1] < 0.6


def test_the_default_policy_gives_the_lists_that_a_workspace_gives(forum, community):
    settings = {"living_posts_per_week": 2, "newcomers_per_small_group": 100}
    community.configure(**settings)
    save_statuses(community.database)
    day, lists = forum.posts[-1].day, {}
    for policy in "ranker", "ranker+discount", "default":
        suggester = Suggester(policy, forum, None, Settings(**settings), np.random.default_rng())
        lists[policy] = [suggester.suggest(m, day, 5).tolist() for m in range(60, 95)]
    for member, simulated in enumerate(lists["default"], 60):
        shown = [it.id for it in community.recommend_groups(str(member), 5, time_of(day + 1e-8))]
        community.feedback.record_impressions(str(member), shown, time_of(day))
        assert shown == list(map(str, simulated))
    assert lists["ranker"] != lists["ranker+discount"] != lists["default"]


def test_the_factor_model_suggests_only_new_groups(forum):
    suggester = Suggester("cpmf", forum, None, Settings(), np.random.default_rng())
    day = forum.posts[-1].day
    shown = suggester.suggest(80, day, 5)
    assert len(set(shown) - set(forum.groups_of(80))) == 5
    assert suggester.suggest(1000, day, 1) == forum.busyness(np.arange(GROUPS)).argmax()


def test_a_study_sets_policies_beside_the_control_and_the_bare_ranker(community):
    study = community.simulate_suggestions(["ranker", "ranker+discount"], seeds=2)
    living = dict(study.table("outcomes").frame.filter(measure="living")["policy", "value"].rows())
    changes = study.table("changes").frame.filter(measure="living")["policy", "beside", "value"]
    assert changes["beside"].to_list() == ["none", "none", "ranker"]
    assert all(value == living[one] - living[other] for one, other, value in changes.rows())
    assert study.figure("living").spec["data"]["values"][0]["label"] == "none"


def test_a_study_runs_again_from_its_manifest(community):
    study = community.simulate_suggestions(["popular"], seeds=2, pull=4)
    assert peerwell.rerun(study.exhibits().record(), community=community).same_results


def test_the_command_prints_what_happened_beside_the_simulations(community):
    words = "evaluate", "diversity", "--policy", "random", "--seeds", "2"
    shown = CliRunner().invoke(app, ["-w", str(community.folder), *words]).stdout
    assert "(really)" in shown and "random less none" in shown


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"policies": ["best"]}, ", ".join(POLICIES[:3])),
        ({"seeds": 1}, "seeds"),
        ({"pull": float("nan")}, "pull"),
        ({"blind": 2}, "blind is a share"),
        ({"lenght": 3}, "no assumption 'lenght'"),
        ({}, "needs 10 groups"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, given, cause):
    with peerwell.Community(tmp_path) as empty, pytest.raises(InputError, match=cause):
        empty.simulate_suggestions(**given)
