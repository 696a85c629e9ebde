"""Do the mentions report's intervals cover the truth? A seeded simulation.

Four issues share a pool of authors, of whom a few write very much. Each author has their own
habit of disclosing, their own way of misleading the detector, and their own months. Three issues
have one true rate, which never changes. The fourth has a higher one, which rises. The detector
leans a different way on each issue, and drifts.

With --table, real labels are the truth instead, and the report is made by its public calls.
"""

import argparse
from collections import defaultdict
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtr

import peerwell
from peerwell.mentions.detection import load_detector
from peerwell.mentions.report import rates
from peerwell.stats.comparing import Gap, all_equal, labels_for_width
from peerwell.stats.correction import weigh
from peerwell.stats.sampling import stratified

AUTHORS = 2500  # who write about 8,000 posts
DETECTORS = {"good": 3.0, "poor": 1.0}  # standard deviations between the classes: AUC 0.98, 0.76
LEANS = np.array([-0.8, 0.0, 0.8, 0.0])  # on each issue, in log odds
DRIFT = 1.5  # in log odds, from the first day to the last
MEAN_TIME = 0.6  # on a scale of 0 to 1: the archive grows


class Study(NamedTuple):
    issues: np.ndarray
    authors: np.ndarray
    times: np.ndarray
    truth: np.ndarray
    probabilities: np.ndarray


def planted(rate):
    """Each issue's true rate and trend."""
    return np.array([1, 1, 1, 1.5]) * rate, np.array([0, 0, 0, 0.8]) * rate


def invent(random, rate, detector, people=AUTHORS):
    written = np.ceil(random.lognormal(0, 1.4, people)).clip(max=300).astype(int)
    authors = np.repeat(np.arange(people), written)
    size = len(authors)

    def personal(share):
        """Standard normal, with this share of its variance in common among an author's posts."""
        own = random.normal(size=people)[authors]
        return share**0.5 * own + (1 - share) ** 0.5 * random.normal(size=size)

    favourite = random.integers(4, size=people)[authors]
    issues = np.where(random.random(size) < 0.7, favourite, random.integers(4, size=size))
    times = ndtr(personal(0.7)) ** (1 / MEAN_TIME - 1)
    levels, trends = planted(rate)
    truth = ndtr(personal(0.5)) < levels[issues] + trends[issues] * (times - MEAN_TIME)
    gap = DETECTORS[detector]
    odds = logit(rate) + gap * (gap * (truth - 0.5) + personal(0.3))
    odds += LEANS[issues] + DRIFT * (times - MEAN_TIME)
    return Study(issues, authors, times, truth.astype(float), expit(odds))


def labelled(study, labels, seed):
    """The truth of a sample drawn as a labelling project draws it, and NaN elsewhere."""
    known = np.full(len(study.truth), np.nan)
    drawn = stratified(study.issues, 4 * labels, seed)
    known[drawn] = study.truth[drawn]
    return known


def evidence(study, known, rows):
    one_stratum = np.zeros(rows.sum(), int)
    return weigh(study.probabilities[rows], known[rows], study.authors[rows], one_stratum)


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def trial(study, known, rate):
    """Yields the name and the outcome of each check."""
    levels, trends = planted(rate)
    verdicts, corrected, uncorrected = (study.probabilities >= 0.5) * 1.0, [], []
    for issue in range(4):
        rows = study.issues == issue
        weighed, times = evidence(study, known, rows), study.times[rows]
        corrected.append(weighed.rate())
        yield "rate", covers(corrected[-1].interval(), levels[issue])
        yield "trend", covers(weighed.trend(times).interval(), trends[issue])
        if issue < 2:  # the verdicts, taken for the truth
            uncorrected.append(evidence(study, verdicts, rows).rate())
            slope = rates.slope(verdicts[rows], times, study.authors[rows])
            yield "uncorrected rate", covers(uncorrected[-1].interval(), levels[issue])
            yield "uncorrected trend", covers(slope, trends[issue])
    uncorrected.append(evidence(study, verdicts, study.issues == 2).rate())
    for one, other in combinations(range(4), 2):
        gap = Gap(corrected[one], corrected[other]).interval()
        yield "difference", covers(gap, levels[one] - levels[other])
    yield "false alarm", all_equal(corrected[:3]).p < 0.05
    yield "uncorrected false alarm", all_equal(uncorrected).p < 0.05


def simulate(rate, detector, labels, trials, seed=0, people=AUTHORS):
    """The share of the trials in which each check came out true."""
    random = np.random.default_rng([seed, labels, round(100 * rate), round(DETECTORS[detector])])
    outcomes = defaultdict(list)
    for _ in range(trials):
        study = invent(random, rate, detector, people)
        for name, outcome in trial(study, labelled(study, labels, random.integers(2**32)), rate):
            outcomes[name].append(outcome)
    return {name: float(np.mean(found)) for name, found in outcomes.items()}


def widths_reached(rate, detector, trials, seed=0, people=AUTHORS):
    """From 100 labels, ask for an interval a quarter narrower, and label as many as advised.

    Returns each width reached, as a share of that asked for.
    """
    random, reached = np.random.default_rng(seed), []
    for number in range(trials):
        study = invent(random, rate, detector, people)
        rows = study.issues == 1
        pilot = evidence(study, labelled(study, 100, number), rows).rate()
        wanted = 0.75 * (pilot.interval().high - pilot.interval().low)
        if more := labels_for_width(pilot, 100, rows.sum(), wanted):
            _, low, high = (
                evidence(study, labelled(study, 100 + more, number), rows).rate().interval()
            )
            reached.append((high - low) / wanted)
    return reached


def on_real_labels(path, labels, trials):
    """Each trial's archive is drawn with replacement from the table, whose rates are the truth."""
    table = pl.read_csv(path, columns=["issue", "text", "label"]).drop_nulls()
    table = table.filter(pl.len().over("issue") >= 4 * labels)
    found = load_detector("fast").detect(table["text"], table["issue"].to_list())
    table = table.with_columns(
        probability=pl.Series([it.probability for it in found]),
        subject=pl.Series([it.subject for it in found]),
        text=pl.lit(""),
        author=pl.lit(""),
        created_at=pl.lit(None, pl.Datetime),
    )

    def shares(rows, column):
        return dict(rows.group_by("issue").agg(column.mean()).rows())

    truth, flagged = shares(table, pl.col("label")), pl.col("subject").is_not_null()
    precision = shares(table.filter(flagged), pl.col("label"))
    recall = shares(table.filter(pl.col("label") == 1), flagged)
    outcomes = defaultdict(list)
    for seed in range(trials):
        posts = table.sample(fraction=1, with_replacement=True, seed=seed).with_row_index("id")
        sample = peerwell.sample_mentions(posts, labels, seed=seed)
        answers = posts["label"].gather(sample["id"].cast(int))
        report = peerwell.mention_report(posts, sample.with_columns(label=answers))
        for row in report.issues:
            checks = {
                "rate": (row.corrected and row.corrected.personal, truth),
                "uncorrected rate": (row.detected.personal, truth),
                "precision": (row.precision, precision),
                "recall": (row.recall, recall),
            }
            for name, (interval, true) in checks.items():
                outcomes[name] += [covers(interval, true[row.issue])] if interval else []
        for it in report.differences:
            outcomes["difference"].append(covers(it.gap, truth[it.issue] - truth[it.other]))
    return len(truth), {name: float(np.mean(found)) for name, found in outcomes.items()}


def written(shares):
    return ", ".join(f"{name} {share:.1%}" for name, share in sorted(shares.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--table", help="a CSV with issue, text and a label of 0 or 1")
    arguments = parser.parse_args()
    if arguments.table:
        issues, shares = on_real_labels(arguments.table, 100, arguments.trials)
        print(f"{issues} issues, 100 labels each: {written(shares)}")
        return
    for rate, detector in product((0.05, 0.4), DETECTORS):
        for labels in 15, 50, 100, 300:
            shares = simulate(rate, detector, labels, arguments.trials)
            print(f"{rate:.0%}, {detector}, {labels} labels: {written(shares)}", flush=True)
        reached = widths_reached(rate, detector, arguments.trials // 4)
        low, middle, high = np.quantile(reached, [0.1, 0.5, 0.9])
        print(f"  width reached in {len(reached)} trials: {middle:.2f} ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
