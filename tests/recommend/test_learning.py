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
from peerwell.recommend.ranking.training import draw_cases, feature_matrix, train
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
    layers = generator.normal(size=(2, 4, 3 + 1))

    def loss():
        scores = [np.maximum(lists.features @ one[:, :-1].T, 0) @ one[:, -1] for one in layers]
        return sum(list_loss(each, lists)[0] for each in scores)

    for cell, slope in np.ndenumerate(network_gradient(layers, lists)):
        before = loss()
        layers[cell] += 1e-7
        assert (loss() - before) / 1e-7 == pytest.approx(slope, rel=1e-3, abs=1e-4)


def test_a_ranker_to_start_from_does_not_change_where_the_linear_part_ends():
    lists, config = random_lists(lambda x: x @ [1.5, -1, 0], count=1000), RankerConfig(epochs=1)
    other = fit_ranker(random_lists(lambda x: x @ [-3, 3, 3]), np.zeros(3), config)
    cold, warm = (fit_ranker(lists, np.zeros(3), config, like) for like in (None, other))
    assert warm.linear == pytest.approx(cold.linear, abs=0.02)


@pytest.mark.parametrize("count", [1001, 1700, 6000])
def test_drawn_cases_favour_the_latest_no_more_than_all_the_cases_would(count):
    (_, worth), (drawn, weights) = draw_cases(count, count), draw_cases(count, 1000)
    assert 950 <= len(set(drawn)) == len(drawn) <= 1000
    assert np.average(drawn, weights=weights) == pytest.approx(
        np.average(np.arange(count), weights=worth), rel=0.01
    )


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
    assert 0 < trained.doubt < 0.2
    narrowly_lost = replace(trained, learned_ndcg=trained.recent_ndcg - trained.doubt / 2)
    assert not np.array_equal(default_scores(narrowly_lost, question), recent)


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
