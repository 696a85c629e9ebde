"""Each measure of the camp analysis, against a slow reckoning or a case worked by hand."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

from peerwell.research.camps import networks
from peerwell.research.camps.cessation import cessation
from peerwell.research.camps.engagement import engagement, volume
from peerwell.research.camps.labels import gather
from peerwell.research.camps.posting_hazards import posting_panel
from peerwell.research.camps.sections import _interval
from peerwell.research.camps.statistics import shuffled
from peerwell.research.camps.tables import Rating
from peerwell.research.camps.tags import tag_similarity
from peerwell.stats.metrics import Estimate


def frame(rows):
    """From (author, day, relevant, partner). Names that start with "a" are in the first camp."""
    posts = pl.DataFrame(rows, ["author", "day", "relevant", "partner"], orient="row")
    return posts.sort("day").with_columns(
        pl.col("day").cast(float),
        camp=(~pl.col("author").str.starts_with("a")).cast(int),
        partner_camp=(~pl.col("partner").cast(str).str.starts_with("a")).cast(int),
        views=10,
    )


def test_the_vote_does_not_reward_degree():
    first = np.arange(600) < 400
    weight = np.where(first, 2, 1)
    upper = np.triu(np.random.default_rng(0).random((600, 600)) < np.outer(weight, weight) / 100, 1)
    links = (upper | upper.T).astype(float)
    votes, degrees = links @ first, links.sum(1)
    vote = networks.neighbour_vote(csr_array(links), shuffled(first))
    assert roc_auc_score(first, 2 * votes - degrees) > 0.75
    assert vote.auc == pytest.approx(
        roc_auc_score(first, votes - degrees * votes.sum() / links.sum())
    )
    assert vote.chance[0] < vote.auc < vote.chance[1]


def test_shuffling_holds_its_level_where_chi_square_does_not(monkeypatch):
    """Friends answer each other, so each tie comes twice. They take no notice of camps."""
    monkeypatch.setattr(networks, "picture", lambda *_: None)
    random = np.random.default_rng(0)
    friends = np.triu(random.random((40, 40)) < 0.1, 1)
    links = csr_array((friends | friends.T).astype(float))
    found = [networks.network(links, random.permutation(40) < 20).mixing for _ in range(200)]
    assert found[0].chi_square == pytest.approx(chi2_contingency(found[0].ties, False).statistic)
    assert sum(each.chi_square_p < 0.05 for each in found) > 20
    assert sum(each.p_value < 0.05 for each in found) <= 16  # 10 are expected


def test_similarity_is_the_mean_over_pairs():
    counts = np.random.default_rng(0).integers(1, 9, (14, 4))
    rows = [(f"m{m:02}", int(m >= 6), f"t{t}", n) for (m, t), n in np.ndenumerate(counts)]
    found = tag_similarity(pl.DataFrame(rows, ["author", "camp", "tag", "len"], orient="row"))
    cosines = cosine_similarity(counts)
    assert found.within[0].value == pytest.approx(cosines[np.triu_indices(6, 1)].mean())
    assert found.across.value == pytest.approx(cosines[:6, 6:].mean())


def test_camps_that_favour_opposite_tags_correlate_inversely():
    users = {"t0": (6, 2), "t1": (4, 4), "t2": (2, 6)}
    rows = [
        (f"m{camp}{m}", camp, tag, 1)
        for tag, counts in users.items()
        for camp, count in enumerate(counts)
        for m in range(count)
    ]
    uses = pl.DataFrame(sorted(rows), ["author", "camp", "tag", "len"], orient="row")
    assert tag_similarity(uses).correlation == pytest.approx(-1)


def test_stopping_is_told_from_leaving_and_from_the_end_of_the_data():
    rows = []
    for n in range(5):
        stops, lingers, leaves, late = (f"a{kind}{n}" for kind in ("stops", "on", "off", "late"))
        rows += [(member, 0, True, None) for member in (stops, lingers, leaves)]
        rows += [(stops, 50, False, None), (lingers, 41, True, None), (lingers, 100, False, None)]
        rows += [(late, 350, True, None), (late, 360, False, None), ("b", 351, False, late)]
        rows += [("b", 1, False, member) for member in (stops, lingers, leaves)]
        rows += [("b", 200, False, stops)]  # by then there is nothing to stop
    own, other, *_ = cessation(frame(rows), end=400)
    assert (own.comments, own.rate) == (0, None)
    assert (other.comments, other.too_recent, other.stopped) == (15, 5, 5)
    assert other.rate.low < other.rate.value == pytest.approx(1 / 3)
    assert other.median_days.value == 40


def test_covariates_end_before_their_bin():
    rows = [("a", 5, True, None), ("a", 45, False, None), ("a", 55, True, None)]
    rows += [("b", 6, False, "a"), ("b", 56, False, "a")]
    panel = posting_panel(frame(rows), 0, end=60, relevant_only=True)
    seen = dict(zip(panel.names, (panel.features > 0).T.tolist(), strict=True))
    assert panel.counts.tolist() == [0, 0, 0, 0, 1]  # bins from days 10, 20, 30, 40 and 50
    assert seen["posts (last 30 days)"] == [1, 1, 1, 0, 1]
    assert seen["relevant posts (last 30 days)"] == [1, 1, 1, 0, 0]
    assert seen["comments from other camp (last 30 days)"] == [1, 1, 1, 0, 0]
    assert seen["comments from other camp (earlier)"] == [0, 0, 0, 1, 1]


def test_a_busier_camp_is_found_and_thin_months_are_joined():
    rows = [(f"a{n}", 30 * month + 15, True, None) for n in range(6) for month in range(12)]
    rows += [(f"b{n}", 90 * quarter + 15, True, None) for n in range(6) for quarter in range(4)]
    found = volume(frame(rows))
    assert (found.unit, found.posts) == ("quarter", [[18] * 4, [6] * 4])
    assert found.median_posts == [12, 4]
    assert found.p_value < 0.01


def test_popular_authors_do_not_pass_for_a_popular_camp():
    random, alarms = np.random.default_rng(0), 0
    posts = frame([(f"{camp}{n}", 0, True, "") for camp in "ab" for n in range(20)] * 10)
    posts = posts.with_columns(class_="camp", post="author", thread="author", parent="partner")
    author = posts["author"].rank("dense").to_numpy() - 1
    for _ in range(100):
        likes = random.poisson(random.lognormal(0, 1, 40)[author])
        found = engagement(posts.with_columns(likes=likes, opens=True))
        alarms += found["likes per view"].p_value < 0.05
    assert alarms <= 10  # 5 are expected


def test_a_rater_has_one_vote_in_any_letter_case():
    ratings = [Rating("m", "Ines", "a"), Rating("m", "Omar", "b"), Rating("m", "INES", "a")]
    assert gather("member", ratings, ()).settled() == {}


def test_a_figure_that_rounds_to_zero_has_no_minus():
    change = Estimate(-0.001, -0.2, 0.3)
    assert _interval(change, ".0%") == "0% (-20% to 30%)"
    assert _interval(change, ".0%", "+") == "+0% (-20% to +30%)"
