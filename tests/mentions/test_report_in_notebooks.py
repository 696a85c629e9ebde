from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from builders import START

import peerwell
from peerwell.errors import InputError

POSTS = 4000


@pytest.fixture(scope="module")
def scan():
    """Two issues whose true rate is always 40%. On gout, the detector misses more and more."""
    random = np.random.default_rng(0)
    days, truth = random.integers(360, size=POSTS), random.random(POSTS) < 0.4
    issues = np.tile(["flu", "gout"], POSTS // 2)
    found = truth & (random.random(POSTS) > (issues == "gout") * days / 400)
    return pl.DataFrame(
        {
            "id": np.arange(POSTS),
            "author": random.integers(1500, size=POSTS),
            "created_at": [START + timedelta(int(day)) for day in days],
            "issue": issues,
            "subject": ["self" if hit else None for hit in found],
            "text": np.where(truth, "I have it", "A leaflet"),
        }
    )


def answered(sample):
    return sample.with_columns(label=pl.col("text") == "I have it")


@pytest.fixture(scope="module")
def labels(scan):
    return answered(peerwell.sample_mentions(scan, 300))


def test_a_drifting_detector_makes_no_false_trend_or_difference(scan, labels):
    report = peerwell.mention_report(scan, labels)
    flu, gout = report.issues
    assert gout.trend.high < 0
    assert gout.corrected_trend.low < 0 < gout.corrected_trend.high
    assert gout.periods[-2].personal.high < 0.4 < gout.periods[-2].corrected.high
    assert gout.detected.personal.high < flu.detected.personal.low
    assert min(report.rates_differ.p, report.differences[0].p) > 0.05
    assert gout.recall.low < 0.55 < gout.recall.high
    assert (gout.precision.value, flu.recall.value) == (1, 1)
    assert gout.corrected.own is None  # these labels do not say whose


def test_a_sample_is_blind_repeatable_and_can_grow(scan):
    small, large = (peerwell.sample_mentions(scan, size, seed=3) for size in (20, 50))
    assert small.columns == ["id", "issue", "text", "drawn", "label"]
    assert small["issue"].value_counts()["count"].to_list() == [20, 20]
    assert set(small["id"]) < set(large["id"])
    assert set(peerwell.sample_mentions(scan, 9999, issues=["flu"])["issue"]) == {"flu"}


def test_pandas_polars_and_a_file_give_one_report(scan, labels, tmp_path):
    pytest.importorskip("pandas")
    labels.write_csv(tmp_path / "labels.csv")
    inputs = (scan, labels), (scan.to_pandas(), labels.to_pandas()), (scan, tmp_path / "labels.csv")
    assert len({str(peerwell.mention_report(*it, issues=["gout"]).issues) for it in inputs}) == 1


def test_labels_come_back_from_a_spreadsheet(scan, labels, tmp_path):
    typed = labels.with_columns(label=pl.format("{},0", pl.col("label").cast(int)))
    rows = typed.rename(str.title).write_csv(separator=";")
    (tmp_path / "labels.csv").write_text(f"Round one\n\n{rows};;;;\n", "utf-16")
    report = peerwell.mention_report(scan, tmp_path / "labels.csv")
    assert report.issues == peerwell.mention_report(scan, labels).issues


def test_labels_count_whatever_the_case_of_their_issue(scan, labels):
    retyped = labels.with_columns(pl.col("issue").str.to_titlecase())
    [gout] = peerwell.mention_report(scan, retyped, issues=["gout"]).issues
    assert gout.labels == 300
    assert [gout] == peerwell.mention_report(scan, labels, issues=["gout"]).issues
    with pytest.raises(InputError, match="two labels that disagree"):
        peerwell.mention_report(scan, pl.concat([labels, retyped.with_columns(~pl.col("label"))]))


def test_issues_that_differ_only_in_case_keep_their_own_labels(scan, labels):
    renamed = (it.with_columns(pl.col("issue").replace("gout", "FLU")) for it in (scan, labels))
    report = peerwell.mention_report(*renamed)
    assert {issue.issue: issue.labels for issue in report.issues} == {"flu": 300, "FLU": 300}


@pytest.mark.parametrize("gout", [(2, 9, 12, 14), (2, 3, 12, 14)])
def test_the_total_of_a_period_does_not_give_away_an_issues_small_count(gout):
    counts = {"flu": (20, 30, 10, 8), "gout": gout}
    rows = [
        (issue, START + timedelta(62 * month))
        for issue, each in counts.items()
        for month, count in enumerate(each)
        for _ in range(count)
    ]
    scan = pl.DataFrame(rows, ["issue", "created_at"], orient="row").with_row_index("id")
    report = peerwell.mention_report(scan.with_columns(author="id", subject=pl.lit("self")))
    shown = {it.issue: [p.posts for p in it.periods if p.posts] for it in report.rows}
    assert shown == {"flu": [20, 30, 10, 8], "gout": [12, 14], "issues shown": [22, 22]}


def test_the_report_saves_its_parts_and_no_text(scan, labels, tmp_path):
    pytest.importorskip("vl_convert")
    report = peerwell.mention_report(scan, labels)
    saved = {path.name: path.read_bytes() for path in report.save(tmp_path).iterdir()}
    assert {"rates.svg", "trends.pdf", "differences.tex", "accuracy.csv", "manifest.json"} < {
        *saved
    }
    assert not any(b"leaflet" in content for content in saved.values())
    assert report.table("rates").to_polars()["method"].to_list() == ["corrected", "detected"] * 3


@pytest.mark.parametrize(
    "kept", [pl.col("subject").is_not_null(), pl.col("created_at") < START + timedelta(270)]
)
def test_labels_of_only_some_kind_of_post_correct_nothing(scan, kept):
    report = peerwell.mention_report(scan, answered(peerwell.sample_mentions(scan.filter(kept))))
    assert [issue.corrected for issue in report.rows] == [None] * 3
    assert "unlike the rest" in report.notices[-1]


def test_labels_of_most_posts_give_away_no_small_count(scan):
    few = scan.filter(issue="flu").head(40)
    labels = peerwell.sample_mentions(few).with_columns(label=pl.int_range(40) < 2)
    [flu] = peerwell.mention_report(few, labels).issues
    assert (flu.corrected, flu.precision, flu.recall) == (None, None, None)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda it: it.drop("drawn"), "no column drawn"),
        (lambda it: it.drop("label"), "no column for label"),
        (lambda it: it.with_columns(label=pl.lit("maybe")), "'maybe' is not understood"),
        (lambda it: it.with_columns(label="text"), "row 1: the label is not understood"),
        (lambda it: it.with_columns(label=None), "no settled label"),
        (lambda it: pl.concat([it, it.with_columns(~pl.col("label"))]), "two labels that disagree"),
        (lambda it: it.with_columns(id="x" + pl.col("id")), "drawn at random from this scan"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(scan, labels, spoil, message):
    with pytest.raises(InputError, match=message):
        peerwell.mention_report(scan, spoil(labels))


def test_no_count_of_labels_gives_a_hidden_issues_size_away(scan):
    rare = scan.head(3).with_columns(id=pl.col("id") + POSTS, issue=pl.lit("kuru"))
    both = pl.concat([scan, rare])
    report = peerwell.mention_report(both, answered(peerwell.sample_mentions(both, 100)))
    assert report.hidden_issues == 1
    assert report.notices[0].startswith("200 of 200 settled labels")
