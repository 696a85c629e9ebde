import random
from dataclasses import replace

import numpy as np
import pytest
from builders import at, ids, post

import peerwell
from peerwell.errors import InputError
from peerwell.recommend.history import History
from peerwell.recommend.history.events import events_after
from peerwell.recommend.live import read_history
from peerwell.recommend.methods import METHODS, default_scores, fixed_scores
from peerwell.recommend.ranking.listwise import (
    Lists,
    RankerConfig,
    fit_ranker,
    list_loss,
    network_gradient,
)
from peerwell.recommend.ranking.replay import find_cases, pose
from peerwell.recommend.ranking.training import feature_matrix, train
from peerwell.recommend.tasks import TASKS
from peerwell.records import no_progress
from peerwell.research.scorers import PublishedScorers


def patient_forum(threads=230):
    """Replies go to the thread opened five before the newest, which no Latest list expects."""
    pick = random.Random(0).choice
    members = [f"m{number}" for number in range(40)]
    for n in range(threads):
        yield post(f"t{n}", pick(members), 3 * n, title=f"question {n}", group=f"g{pick(range(9))}")
        if n >= 5:
            yield post(f"r{n}", pick(members), 3 * n + 1, f"t{n - 5}", parent_id=f"t{n - 5}")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with peerwell.Community(tmp_path_factory.mktemp("fitted")) as community:
        community.add_posts(patient_forum())
        community.fit()
        yield community


@pytest.fixture(scope="module")
def history(fitted):
    return read_history(fitted.database)


def random_lists(utility, count=600, slots=12):
    generator = np.random.default_rng(0)
    features = generator.normal(size=(count, slots, 3)).astype(np.float32)
    best = (utility(features) + generator.gumbel(size=(count, slots))).argmax(axis=1)
    return Lists(features, np.eye(slots, dtype=np.float32)[best], np.zeros((count, slots), "f4"))


def test_planted_weights_are_recovered():
    ranker = fit_ranker(
        random_lists(lambda x: x @ [1.5, -1, 0]), np.zeros(3), RankerConfig(ridge=1)
    )
    assert ranker.linear == pytest.approx([1.5, -1, 0], abs=0.2)


def test_the_network_finds_an_interaction_that_no_linear_model_can():
    lists = random_lists(lambda x: 3 * x[..., 0] * x[..., 1])
    ranker = fit_ranker(lists, np.zeros(3), RankerConfig(epochs=30))
    corners = ranker.score(np.array([[1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0]]))
    assert corners[:2].min() > corners[2:].max() + 1


def test_the_networks_gradient_agrees_with_finite_differences():
    lists, generator = random_lists(lambda x: x[..., 0], count=5), np.random.default_rng(1)
    parameters = [generator.normal(size=shape) for shape in ((3, 4), 4, 4)]

    def loss():
        inner, bias, outer = parameters
        return list_loss(np.maximum(lists.features @ inner + bias, 0) @ outer, lists)[0]

    for values, slopes in zip(parameters, network_gradient(parameters, lists), strict=True):
        before = loss()
        values.flat[1] += 1e-6
        assert (loss() - before) / 1e-6 == pytest.approx(slopes.flat[1], rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("task", TASKS)
def test_a_replayed_question_sees_nothing_of_the_future(fitted, history, task):
    case = find_cases(history, task, 200, len(history))[0]
    past = History(list(events_after(fitted.database, 0))[: case.seen])
    replayed, live = pose(history, task, case), pose(past, task, case)
    assert np.array_equal(replayed.items, live.items)
    assert np.array_equal(feature_matrix(replayed), feature_matrix(live))
    assert np.isfinite(feature_matrix(live)).all()


def test_a_habit_is_learned_and_survives_reopening(fitted):
    fitted.add_posts([post("t230", "m1", 690, title="question 230", group="g1")])
    asked = {"member": "m2", "k": 1, "now": at(691)}
    assert ids(fitted.recommend_threads(**asked, method="latest")) == ["t230"]
    with peerwell.Community(fitted.folder) as reopened:
        assert ids(reopened.recommend_threads(**asked)) == ["t225"]


def test_a_ranker_that_lost_on_the_latest_cases_is_not_used(history):
    trained = train(history, "threads", len(history), no_progress)
    question = pose(history, "threads", find_cases(history, "threads", 300, 400)[0])
    recent = fixed_scores("recent", question)
    assert not np.array_equal(default_scores(trained, question), recent)
    assert np.array_equal(default_scores(replace(trained, learned_ndcg=0), question), recent)


@pytest.mark.parametrize("task", TASKS)
def test_every_named_method_keeps_the_contract(fitted, task):
    suggest = getattr(fitted, f"recommend_{task}")
    subject = "t200" if task == "answerers" else "m3"
    allowed = set(ids(suggest(subject, k=1000)))
    for method in {*METHODS, *PublishedScorers().names(task)} - {"learned"}:
        found = suggest(subject, method=method)
        assert set(ids(found)) <= allowed
        assert len(found) == min(10, len(allowed))
        assert np.isfinite([item.score for item in found]).all()
    with pytest.raises(InputError, match="most-active"):
        suggest(subject, method="best")


def test_the_proof_shows_a_gain_where_there_is_one(fitted):
    threads = fitted.evaluate_recommenders(methods=["recent"])[0]
    rows = {row.method: row for row in threads.rows}
    assert list(rows) == ["peerwell", "latest", "most-active", "recent"]
    assert rows["peerwell"].gain.low > 0.2


def test_the_proof_says_when_there_is_too_little_history(community):
    community.add_posts(patient_forum(10))
    community.fit()
    assert all(result.note and not result.rows for result in community.evaluate_recommenders())
    with pytest.raises(InputError, match="No ranker has been learned"):
        community.recommend_threads("m1", method="learned")
