import json
from functools import partial

import numpy as np
import pytest
from builders import day_post
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.recommend.history import NOBODY
from peerwell.recommend.live import read_history
from peerwell.recommend.moment import Moment
from peerwell.recommend.scoring import Question
from peerwell.research.links.evaluation import evaluate_links
from peerwell.research.links.feature_sets import FeatureSets
from peerwell.research.links.pairs import open_pairs
from peerwell.research.links.scorer import LINK_METHODS, fit_link_scorer
from peerwell.research.links.study import LinkStudy
from peerwell.research.links.weeks import ties_in, week_of
from peerwell.store.samples import texts_between

SUBJECTS = ("insulin pump", "nicotine patch", "knee brace", "sleep mask")
QUICK = LinkStudy(weeks=2, training_weeks=2, classifiers=("logistic",))


def forum(weeks, private=False, named=True):
    """Four circles of ten keep to themselves on the board, while the chat is at random."""
    random, rows = np.random.default_rng(0), []
    for number in range(120 * weeks):
        day, circle, board = number * 7 / 120, int(random.integers(4)), number % 3 > 0
        among = np.arange(10) + 10 * circle if board else np.arange(40)
        asker, helper = (f"m{member}" for member in random.choice(among, 2, replace=False))
        where = {"channel": "board" if board else "chat"} if named else {}
        if private:
            rows.append(day_post(f"p{number}", asker, day, recipient=helper, **where))
            continue
        thread, where = f"t{number}", where | {"text": SUBJECTS[circle]}
        rows.append(day_post(thread, asker, day, **where))
        rows.append(
            day_post(f"r{number}", helper, day + 0.01, thread=thread, parent_id=thread, **where)
        )
    return rows


def history_with(community, rows):
    community.add_posts(rows)
    return read_history(community.database)


def study(community, rows, asked=QUICK):
    return evaluate_links(
        history_with(community, rows), partial(texts_between, community.database), asked
    )


def scores(scorer, history, member, seen):
    moment = Moment(history, seen, history.posts.day[seen - 1])
    items = np.array([history.members.find(f"m{number}") for number in range(1, 40)])
    return scorer(Question("people", moment, history.members.find(member), items, {}))


def test_the_telling_channel_beats_noise_and_activity(community):
    report = study(community, forum(7), LinkStudy(weeks=3, classifiers=("logistic",)))
    gain = {result.features: result.metrics["nDCG@20"].value for result in report.channels}
    assert min(gain["stacked"], gain["board only"]) > gain["chat only"] + 0.1
    assert gain["stacked"] > report.activity["nDCG@20"].value + 0.1
    assert [str(week) for week in report.weeks] == ["2024-01-22", "2024-01-29", "2024-02-05"]
    assert len(report.extras) == 6
    estimates = [estimate for result in report.channels for estimate in result.metrics.values()]
    assert all(0 <= low <= value <= high <= 1 for value, low, high in estimates)


def test_no_feature_looks_ahead(community):
    def blocks(rows):
        history = history_with(community, rows)
        week = int(week_of(history.posts.day)[0]) + 1
        sets = FeatureSets(history, partial(texts_between, community.database), week, week, 0)
        pairs = open_pairs(ties_in(history, week, week), ties_in(history, week + 1, week + 1), 99)
        return sets.blocks(week, pairs)

    before = blocks(forum(2))
    assert {"community", "embedding", "text"} < before.keys()
    np.testing.assert_equal(blocks(forum(4)), before)


def test_private_ties_in_one_unnamed_channel_are_studied(community):
    notices = " ".join(study(community, forum(5, private=True, named=False)).notices)
    assert "one channel" in notices
    assert "text features are left out" in notices


@pytest.mark.parametrize(
    ("rows", "message"),
    [([], "No post ties"), (forum(1)[::2], "No post ties"), (forum(3), "too few weeks")],
)
def test_what_is_missing_is_named(community, rows, message):
    with pytest.raises(InputError, match=message):
        study(community, rows)


@pytest.mark.parametrize(
    "options", [{"weeks": 0}, {"ks": (0,)}, {"classifiers": ("svm",)}, {"members": 10**6}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        LinkStudy(**options)


def test_the_command_prints_tables_or_json(community):
    community.add_posts(forum(6))
    command = ["-w", str(community.folder), "evaluate", "links", "--classifier", "logistic"]
    command += ["-k", "5", "--until", "2024-01-22"]
    assert "stacked less merged" in CliRunner().invoke(app, command).stdout
    report = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert report["weeks"] == ["2024-01-15"]
    assert report["networks"]["merged"]["members"] == 40
    assert report["channels"][0]["metrics"]["nDCG@5"]["low"] is None


@pytest.mark.parametrize("name", LINK_METHODS)
def test_a_scorer_favours_the_members_circle_and_copes_with_strangers(community, name):
    history = history_with(community, forum(5))
    scorer = fit_link_scorer(name, history, len(history))
    found = scores(scorer, history, "m0", len(history))
    assert found[:9].mean() > found[9:].mean()
    grown = history_with(community, [day_post("new", "newcomer", 36)])
    for member in ("newcomer", "nobody"):
        assert np.isfinite(scores(scorer, grown, member, len(grown))).all()


def test_a_scorer_ignores_private_ties_and_later_posts(community):
    def fitted_on(rows, day):
        history = history_with(community, rows)
        seen = history.seen_by(history.posts.day[0] + day)
        return scores(fit_link_scorer("links-logistic", history, seen), history, "m0", seen)

    expected = fitted_on(forum(4), 27.99)
    # All have posted by then, so members keep their numbers and the same pairs are sampled.
    secrets = [
        day_post(f"s{n}", f"m{n % 7}", 7 + n / 10, recipient=f"m{20 + n % 19}", channel="board")
        for n in range(200)
    ]
    np.testing.assert_array_equal(fitted_on(forum(6) + secrets, 27.99), expected)


@pytest.mark.parametrize("seen", [0, 1, 2, 6])
def test_with_a_tiny_history_activity_ranks(community, seen):
    history = history_with(community, forum(1)[:6])
    moment, items = Moment(history, 1, history.posts.day[0]), np.array([1, 0])
    scorer = fit_link_scorer("links-forest", history, seen)
    quiet, active = scorer(Question("people", moment, NOBODY, items, {}))
    assert active > quiet
    assert len(scorer(Question("people", moment, NOBODY, items[:0], {}))) == 0


@pytest.mark.parametrize("method", LINK_METHODS)
def test_private_ties_alone_give_a_message_and_no_scores_of_zero(community, method):
    community.add_posts(forum(2, private=True))
    with pytest.raises(InputError, match="only public posts"):
        community.recommend_people("m0", method=method)
    assert community.recommend_people("m0")
