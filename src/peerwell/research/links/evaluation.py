"""The paper's sliding window: learn from past weeks, then predict the next week's new ties."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from peerwell.arrays import Floats, Mask
from peerwell.errors import InputError
from peerwell.recommend.history import NOBODY, History
from peerwell.recommend.live import read_history
from peerwell.records import Progress, no_progress
from peerwell.research.links import weeks as weekly
from peerwell.research.links.classifiers import fit_classifier
from peerwell.research.links.feature_sets import FeatureSets, ReadTexts
from peerwell.research.links.networks import describe_network
from peerwell.research.links.pair_features import activity_products
from peerwell.research.links.pairs import Pairs, open_pairs, teachable
from peerwell.research.links.study import MERGED, STACKED, LinkReport, LinkStudy, Result
from peerwell.stats.metrics import Estimate, mean_estimate, ndcg
from peerwell.store.database import Database
from peerwell.store.samples import texts_between

_ACTIVITY = "activity"

Measures = dict[str, float]


def evaluate_workspace(database: Database, study: LinkStudy, progress: Progress) -> LinkReport:
    return evaluate_links(read_history(database), partial(texts_between, database), study, progress)


def evaluate_links(
    history: History,
    read_texts: ReadTexts,
    study: LinkStudy,
    progress: Progress = no_progress,
) -> LinkReport:
    """A week's number names its features here. Its labels come from the week after."""

    @lru_cache(study.training_weeks + 1)
    def pairs_of(week: int) -> Pairs:
        known, later = (weekly.ties_in(history, each, each) for each in (week, week + 1))
        return open_pairs(known, later, study.members)

    tests = _test_weeks(history, study, pairs_of)
    progress("Fitting topics", 0, None)
    first = next(week for week in _training(tests[0], study) if len(pairs_of(week).tied))
    sets = FeatureSets(history, read_texts, first, tests[-1], study.seed)
    blocks_of = lru_cache(study.training_weeks + 1)(lambda week: sets.blocks(week, pairs_of(week)))
    measures: defaultdict[tuple[str, str], list[Measures]] = defaultdict(list)
    labels = []
    for done, week in enumerate(tests):
        progress("Predicting weeks", done, len(tests))
        past = [each for each in _training(week, study) if len(pairs_of(each).tied)]
        taught = np.concatenate([pairs_of(each).tied for each in past])
        pairs = pairs_of(week)
        labels.append(pairs.tied)
        for name, parts in (sets.channel_sets | sets.extra_sets).items():
            *earlier, now = (
                np.hstack([blocks_of(each)[part] for part in parts]) for each in [*past, week]
            )
            examples = np.vstack(earlier)
            for classifier in study.classifiers:
                chances = fit_classifier(classifier, examples, taught, study.seed)(now)
                measures[name, classifier].append(
                    {"precision": precision(chances, pairs.tied)}
                    | ranking_measures(chances, pairs.tied, study)
                )
        baseline = ranking_measures(activity_products(pairs), pairs.tied, study)
        measures[_ACTIVITY, ""].append(baseline)
    return _report(study, tests, labels, sets, measures)


def precision(chances: Floats, tied: Mask) -> float:
    """Among the pairs that are more likely than not to tie. 0 if there are none."""
    predicted = tied[chances > 0.5]
    return float(predicted.mean()) if len(predicted) else 0.0


def ranking_measures(scores: Floats, tied: Mask, study: LinkStudy) -> Measures:
    # Pairs come busiest first, so equal scores are shuffled, or they would borrow that order.
    shuffled = np.random.default_rng(study.seed).permutation(len(scores))
    ranked = shuffled[np.argsort(-scores[shuffled], kind="stable")][: max(study.ks)].tolist()
    gains = dict.fromkeys(np.flatnonzero(tied).tolist(), 1.0)
    measures = {}
    for k in study.ks:
        measures[f"precision@{k}"] = float(tied[ranked[:k]].sum() / k)
        measures[f"nDCG@{k}"] = ndcg(ranked, gains, k)
    return measures


def _training(week: int, study: LinkStudy) -> range:
    return range(week - study.training_weeks, week)


def _test_weeks(history: History, study: LinkStudy, pairs_of: Callable[[int], Pairs]) -> list[int]:
    """The latest weeks with something to learn from and something to predict, oldest first."""
    tying = history.posts.partner != NOBODY
    if not tying.any():
        raise InputError(
            "No post ties two members, so there are no links to predict. "
            "Import replies with a parent_id, or messages with a recipient."
        )
    weeks = weekly.week_of(history.posts.day)
    tests: list[int] = []
    # The newest post's week is unfinished, so it cannot be the one that is predicted.
    for week in np.unique(weeks[tying & (weeks < weeks[-1] - 1)])[::-1].tolist():
        if study.until and weekly.monday(week + 2) > study.until:
            continue
        if pairs_of(week).tied.any() and teachable(
            np.concatenate([pairs_of(each).tied for each in _training(week, study)])
        ):
            tests.insert(0, week)
        if len(tests) == study.weeks:
            break
    if not tests:
        raise InputError(
            f"There are too few weeks of ties{f' before {study.until}' if study.until else ''}. "
            "It takes at least three full weeks, in two of which members who were active the "
            "week before form a new tie."
        )
    return tests


def _report(
    study: LinkStudy,
    tests: list[int],
    labels: list[Mask],
    sets: FeatureSets,
    measures: dict[tuple[str, str], list[Measures]],
) -> LinkReport:
    def result(name: str, classifier: str, against: str | None = None) -> Result:
        own = measures[name, classifier]
        if against:
            other = measures[against, "" if against == _ACTIVITY else classifier]
            own = [{key: a[key] - b[key] for key in b} for a, b in zip(own, other, strict=True)]
        least = -1.0 if against else 0.0
        metrics = {key: _bounded_mean([week[key] for week in own], least) for key in own[0]}
        return Result(name, classifier, metrics, against)

    contrasts = [(STACKED, MERGED), (STACKED, _ACTIVITY)]
    contrasts += [(name, STACKED) for name in sets.extra_sets if name != STACKED]
    networks = {name: sets.ties.network(channel) for name, channel in sets.networks.items()}
    return LinkReport(
        weeks=[weekly.monday(week + 1) for week in tests],
        pairs=sum(map(len, labels)),
        new_ties=int(sum(tied.sum() for tied in labels)),
        networks={name: describe_network(network) for name, network in networks.items()},
        activity=result(_ACTIVITY, "").metrics,
        channels=[result(name, each) for name in sets.channel_sets for each in study.classifiers],
        extras=[result(name, each) for name in sets.extra_sets for each in study.classifiers],
        differences=[result(a, each, b) for a, b in contrasts for each in study.classifiers],
        notices=[*sets.notices(), *_notices(sets.history, study, tests)],
    )


def _notices(history: History, study: LinkStudy, tests: list[int]) -> Iterator[str]:
    if len(tests) < study.weeks:
        yield f"Only {len(tests)} of the {study.weeks} weeks asked for could be predicted."
    if len(tests) == 1:
        yield "One week gives no intervals."
    if skipped := tests[-1] - tests[0] + 1 - len(tests):
        yield f"Weeks left out for want of a new tie to predict or learn from: {skipped}."
    active = (weekly.ties_in(history, week, week) for week in tests)
    if any(len(ties.busiest_members(study.members + 1)) > study.members for ties in active):
        yield f"Pairs are drawn from each week's {study.members} busiest members."


def _bounded_mean(values: list[float], least: float) -> Estimate:
    """With few weeks, a t interval reaches past what the measure can be."""
    return Estimate(*np.clip(mean_estimate(values), least, 1.0).tolist())
