"""Factor models on whole communities: splits, scorers, linkage and the command."""

import json
import subprocess
import sys

import numpy as np
import pytest
from builders import post
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.history.events import Event
from peerwell.recommend.linkage import linked_groups
from peerwell.recommend.live import read_history
from peerwell.recommend.moment import Moment
from peerwell.recommend.scoring import Question
from peerwell.research.factors.config import FACTOR_METHODS
from peerwell.research.factors.evaluation import evaluate_factors
from peerwell.research.factors.relations import MEMBER_GROUP, THREAD_GROUP, Activity
from peerwell.research.factors.scorer import FactorScorer
from peerwell.research.factors.splits import split_activity

WORDS = ["insulin pump tubing", "running shoes blister", "bread recipe flour", "school nurse form"]


def event(author, thread, group="", text="", partner=""):
    return Event(0, 0.0, author, thread, partner, group, "forum", 10, False, text)


def circles():
    """Four circles, each with its own 15 members, 5 groups and words."""
    random = np.random.default_rng(0)
    for thread in range(240):
        circle = thread % 4
        group = f"g{circle}-{random.integers(5)}"
        for member in random.choice(15, 3, replace=False):
            yield event(f"m{circle}-{member}", f"t{thread}", group, WORDS[circle])


def now(history, hidden=()):
    return Moment(history, len(history), 0.0, frozenset(map(history.groups.find, hidden)))


def ask(scorer, moment, task, subject, items):
    history = moment.history
    asker, offered = {
        "groups": (history.members, history.groups),
        "threads": (history.members, history.threads),
        "answerers": (history.threads, history.members),
    }[task]
    numbers = np.array([offered.find(item) for item in items], int)
    return scorer(Question(task, moment, asker.find(subject), numbers, {}))


@pytest.mark.parametrize("name", FACTOR_METHODS)
def test_scorers_find_the_circle_of_old_and_new_members_and_threads(name):
    history = History(circles())
    scorer = FactorScorer(name, history, len(history))
    history.extend(event("new", f"t{4 * n}", f"g0-{n % 4}") for n in range(12))
    history.extend(event(f"m{c}-{n}", f"fresh{c}", f"g{c}-0") for c in (0, 1) for n in range(6))
    history.extend([event("m2-0", "elsewhere", "unseen")])
    for member in ("m0-9", "new"):
        groups = [f"g{circle}-{n}" for circle in (0, 1) for n in range(5)]
        own, other = ask(scorer, now(history), "groups", member, groups).reshape(2, -1)
        assert own.mean() > other.mean()
        own, other = ask(scorer, now(history), "threads", member, ["fresh0", "fresh1"])
        assert own > other
    members = [f"m{circle}-{n}" for circle in (0, 1) for n in range(15)]
    own, other = ask(scorer, now(history), "answerers", "fresh0", members).reshape(2, -1)
    assert own.mean() > other.mean()
    assert np.isfinite(ask(scorer, now(history), "groups", "nobody", ["g0-0", "unseen"])).all()


@pytest.mark.parametrize("name", ["mixture", "bayesian-pcpmf"])
@pytest.mark.parametrize("seen", range(6))
def test_a_tiny_history_gives_finite_scores(name, seen):
    posts = [("", "t", ""), ("a", "t", "g"), ("b", "t", "g"), ("a", "u", "h"), ("c", "v", "h")]
    history = History(event(*columns) for columns in posts)
    scorer, moment = FactorScorer(name, history, seen), now(history)
    for task, subject, items in [
        ("groups", "c", "gh"),
        ("threads", "nobody", "tuv"),
        ("threads", "a", ""),
        ("answerers", "v", "abc"),
    ]:
        scores = ask(scorer, moment, task, subject, items)
        assert len(scores) == len(items) and np.isfinite(scores).all()


def test_private_ties_and_later_posts_change_nothing():
    public = list(circles())
    private = [event("m0-1", "", partner="m1-1")] * 30
    plain, noisy = History(public), History(public + private + public[:90])
    scores = [
        ask(FactorScorer("cpmf", h, n), Moment(h, n, 0.0), "threads", "m0-1", ["t0", "t1"])
        for h, n in ((plain, len(public)), (noisy, len(public) + 30))
    ]
    assert scores[0] == pytest.approx(scores[1])


def test_posts_in_hidden_groups_do_not_make_an_answerer():
    history = History(circles())
    scorer = FactorScorer("cpmf", history, len(history))
    hidden = now(history, [f"g0-{n}" for n in range(5)])
    assert ask(scorer, now(history), "answerers", "t0", ["m0-1"]) > 0
    assert ask(scorer, hidden, "answerers", "t0", ["m0-1"]) == 0


@pytest.mark.parametrize("how", ["random", "time"])
def test_held_out_pairs_leave_every_relation(how):
    history = History(circles())
    activity = Activity.of(now(history).latest(len(history)))
    sizes = activity.sizes()
    training, held_out = split_activity(activity, sizes, how, np.random.default_rng(0))
    for name, held in held_out.items():
        assert held.nnz and not (held * training.count(name, sizes)).sum()
    by_thread = training.count(("member", "thread"), sizes) @ activity.count(THREAD_GROUP, sizes)
    assert not (by_thread * held_out[MEMBER_GROUP]).sum()


def test_every_model_beats_popularity_on_planted_circles():
    (report,) = evaluate_factors(History(circles()), encodings="BTL", splits=["random"], rank=5)
    popularity, text, *models = report.rows
    assert len(models) == 18 and not report.missing
    assert text.mr30["linkage"].high < 10
    for row in models:
        assert row.mr30["members"].value < popularity.mr30["members"].value
        if "cpmf" in row.model:
            assert row.mr30["linkage+text"].high < 12


def test_shared_models_beat_chance_on_a_real_forum(community, shared_data):
    community.ingest(shared_data / "communities/quantum.csv.gz")
    history = read_history(community.database)
    (report,) = evaluate_factors(history, ["cpmf", "bayesian-cpmf"], "B", ["random"])
    assert all(row.mr30["groups"].high < 13 for row in report.rows[2:]) and len(report.rows) == 4


@pytest.mark.parametrize(
    "options",
    [
        {"models": ["svd"]},
        {"encodings": "X"},
        {"splits": ["half"]},
        {"rank": 0},
        {"models": ["bayesian-pmf"], "encodings": "L"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        evaluate_factors(History(), **options)


@pytest.mark.parametrize("events", [[], [event("a", "", partner="b")], [event("a", "t", "g")]])
def test_what_is_missing_is_named(events):
    for report in evaluate_factors(History(events)):
        assert not report.rows and len(report.missing) == 5


def test_the_command_prints_tables_and_json(community):
    community.add_posts(
        post(f"p{n}", row.author, n, row.thread_id, group=row.group_ids, text=row.subject)
        for n, row in enumerate(circles())
    )
    command = ["-w", str(community.folder), "evaluate", "factors", "--models", "cpmf"]
    command += ["--encodings", "b, t", "--split", "random"]
    assert "popularity" in CliRunner().invoke(app, command).stdout
    (report,) = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert [row["encoding"] for row in report["rows"]] == ["", "", "B", "T"]


def test_importing_the_package_does_not_load_numba():
    check = "import sys, peerwell.research.factors; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_thread_links_only_to_visible_groups_that_fit():
    posts = [event(f"m{n % 4}", f"t{n}", f"g{n % 4}", WORDS[n % 4]) for n in range(40)]
    posts += [event("m0", "stray", "g1", WORDS[0]), event("m0", "odd", "g1", "holiday")]
    history = History(posts)
    stray = history.threads.find("stray")
    ((group, fit),) = linked_groups(now(history), stray, 3)
    assert history.groups.ids[group] == "g0" and 0.5 < fit <= 1
    assert linked_groups(now(history, ["g0"]), stray, 3) == []
    assert linked_groups(Moment(history, 40, 0.0), stray, 3) == []
    for thread in (history.threads.find("odd"), history.threads.find("t2"), NOBODY):
        assert linked_groups(now(history), thread, 3) == []
