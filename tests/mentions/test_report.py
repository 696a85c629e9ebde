import csv
import io
import json
from datetime import timedelta

import polars as pl
import pytest
from builders import START, day_post, write_jsonl
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.mentions.report.disclosure import disclosure_report
from peerwell.mentions.report.export import rates_csv
from peerwell.mentions.report.scans import mention_report
from peerwell.mentions.scan import ScanOptions, read_scan, scan_files


def near(figure):
    return pytest.approx(figure, abs=0.02)


def mentions(*groups):
    """Each group is an issue, a subject, a number of authors with one post each, and a day."""
    rows = [
        (f"p{place}-{n}", f"a{place}-{n}", START + timedelta(day), issue, subject)
        for place, (issue, subject, authors, day) in enumerate(groups)
        for n in range(authors)
    ]
    return pl.DataFrame(rows, ["id", "author", "created_at", "issue", "subject"], orient="row")


def test_rates_and_tests_by_issue():
    shares = {"gout": (60, 10, 30), "flu": (30, 20, 50), "stroke": (5, 25, 70)}
    groups = [
        (issue, subject, count, 0)
        for issue, counts in shares.items()
        for subject, count in zip(("self", "other", None), counts, strict=True)
    ]
    report = disclosure_report(mentions(*groups), "fast")
    gout = next(row.detected for row in report.issues if row.issue == "gout")
    assert (gout.personal.value, gout.own.value, gout.other.value) == (0.7, 0.6, 0.1)
    assert report.overall.detected.personal.value == 0.5
    assert (report.rates_differ, report.own_against_other) == (None, None)
    agreeing = mentions(*groups).select(
        "id", "issue", positive=pl.col("subject").is_not_null(), whose="subject", at_random=True
    )
    report = disclosure_report(mentions(*groups), "fast", agreeing)
    # Pearson's chi-square is 32, and t for 100 degrees of freedom takes a little from it.
    assert report.rates_differ.statistic == pytest.approx(32 * (1.96 / 1.984) ** 2, rel=0.02)
    first = report.differences[1]
    assert (first.issue, first.other) == ("gout", "stroke")
    assert first.gap == pytest.approx((0.4, 0.264, 0.515), abs=0.004)  # Newcombe's, by hand
    assert first.adjusted_p == pytest.approx(3 * first.p)
    assert report.own_against_other.statistic == pytest.approx(-1)


def test_posts_that_trained_the_model_stand_only_for_themselves():
    """It is right on the 400 that it learnt from, and on half of the other 600."""
    rows = mentions(("flu", "self", 1000, 0)).with_columns(learnt=pl.int_range(1000) < 400)
    labels = rows.head(440).select(
        "id",
        "issue",
        positive=pl.col("learnt") | (pl.int_range(440) % 2 == 0),
        whose=pl.lit("self"),
        at_random=~pl.col("learnt"),
    )
    [flu] = disclosure_report(rows, "ours", labels).issues
    assert flu.corrected.personal.value == pytest.approx(0.4 + 0.6 / 2)
    assert (flu.labels, flu.precision.value) == (40, 0.5)


def test_few_authors_are_hidden_and_cannot_be_found_by_subtraction():
    loud = mentions(("hiv", "self", 40, 0)).with_columns(id="x" + pl.col("id"), author=pl.lit("x"))
    rows = mentions(
        ("flu", "self", 20, 0),
        ("flu", "other", 9, 0),
        ("gout", "self", 8, 0),
        ("gout", "other", 1, 0),
    )
    report = disclosure_report(pl.concat([rows, loud]), "fast")
    assert [(row.issue, row.posts, bool(row.detected.own)) for row in report.rows] == [
        ("issues shown", 38, False),
        ("flu", 29, True),
        ("gout", 9, False),
    ]
    assert report.hidden_issues == 1


def test_a_small_period_takes_another_with_it():
    days = [("flu", "self", count, day) for day, count in ((0, 9), (1, 1), (2, 6), (4, 7))]
    [flu] = disclosure_report(mentions(*days), "fast").issues
    assert [period.posts for period in flu.periods] == [9, None, None, None, 7]


def test_the_trend_is_exported_and_names_stay_text():
    days = [
        ("=flu", "self", 10, 0),
        ("=flu", None, 30, 0),
        ("=flu", "self", 30, 2),
        ("=flu", None, 10, 2),
    ]
    rows = csv.DictReader(io.StringIO(rates_csv(disclosure_report(mentions(*days), "fast"))))
    trends = {row["issue"]: row["value"] for row in rows if row["figure"] == "change a day"}
    assert trends == {"issues shown": "0.25", "'=flu": "0.25"}


def test_nothing_to_report():
    assert disclosure_report(mentions(("flu", "self", 1, 0)).clear(), "fast").rows == []


@pytest.fixture
def scan(tmp_path):
    text = "I was diagnosed with asthma on day {} and I take my inhaler daily."
    posts = [day_post(f"p{n}", f"m{n}", n, text=text.format(n)) for n in range(100)]
    scan_files(
        write_jsonl(tmp_path / "posts.jsonl", posts),
        tmp_path / "scan",
        ScanOptions(with_text=True),
        workers=1,
    )
    return tmp_path / "scan"


def test_the_command_reports_a_scan(scan, tmp_path):
    arguments = ["mentions", "report", str(scan)]
    assert "asthma" in CliRunner().invoke(app, [*arguments, "--csv", tmp_path / "r.csv"]).stdout
    assert '"asthma","all",100,"personal","detected",1.0' in (tmp_path / "r.csv").read_text("utf-8")
    assert json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)["model"] == "fast"


def test_a_scan_from_before_long_covid_was_an_issue_says_so(scan):
    def warned():
        return any("covid may include it" in notice for notice in mention_report(scan).notices)

    assert not warned()
    manifest = json.loads((scan / "manifest.json").read_text("utf-8"))
    manifest["lexicon"]["issues"].remove("long covid")
    (scan / "manifest.json").write_text(json.dumps(manifest), "utf-8")
    assert warned()


def test_only_labels_drawn_at_random_correct_the_rate(scan):
    labelled = (
        read_scan(scan)[0]
        .head(60)
        .collect()
        .select("issue", source="id", drawn=pl.Series(["stratified"] * 20 + ["uncertainty"] * 40))
        .with_columns(option=pl.Series(["author"] * 14 + [None] + ["worry"] * 45))
        .with_columns(positive=pl.col("option").ne_missing("worry"))
    )
    [asthma] = mention_report(scan, labelled).issues
    assert (asthma.labels, asthma.corrected.personal.value) == (20, near(0.75))
    assert (asthma.corrected.own.value, asthma.corrected.other.value) == near((0.75, 0))
    with pytest.raises(InputError, match="no settled label yet"):
        mention_report(scan, labelled.clear())
    with pytest.raises(InputError, match="drawn at random"):
        mention_report(scan, labelled.tail(40))


def label_a_sample(community, source):
    """Two labellers call 15 of 40 posts a worry."""
    community.labelling.create("check", source, size=40)
    for place, item in enumerate(community.labelling.unfinished("check")["item"]):
        for labeller in "one", "two":
            community.labelling.answer("check", labeller, item, "worry" if place < 15 else "author")


def test_a_project_corrects_its_scan_and_trains_a_model(scan, community, tmp_path):
    label_a_sample(community, scan)

    def run(*arguments):
        command = ["-w", community.folder, "mentions", *arguments, "--project", "check", "--json"]
        return json.loads(CliRunner().invoke(app, list(map(str, command))).stdout)

    assert run("report", scan)["overall"]["corrected"]["personal"][0] == near(25 / 40)
    assert run("train", "--out", tmp_path / "model.npz")["personal"] == 25


def test_a_model_is_not_corrected_by_the_labels_that_trained_it(scan, community, tmp_path):
    label_a_sample(community, scan)
    model, again = tmp_path / "model.npz", tmp_path / "again"
    command = ["-w", community.folder, "mentions", "train", "--project", "check", "--out", model]
    assert CliRunner().invoke(app, list(map(str, command))).exit_code == 0
    options = ScanOptions(model=model, key_file=tmp_path / "scan.key")
    scan_files(tmp_path / "posts.jsonl", again, options, workers=1)
    with pytest.raises(InputError, match="was trained on these labels"):
        mention_report(again, community.labelling.labelled("check"))
    rows = read_scan(scan)[0].collect()
    every = rows.select("issue", "text", source="id").with_columns(
        drawn=pl.lit("stratified"), option=pl.lit("author"), positive=True
    )
    report = mention_report(again, every)
    assert report.issues[0].labels == 60
    assert "Labels set apart because the model was trained on them: 40." in report.notices


def test_the_report_tells_of_open_conflicts(scan, community):
    label_a_sample(community, scan)
    command = ["-w", str(community.folder), "mentions", "report", str(scan), "--project", "check"]
    assert "conflict" not in CliRunner().invoke(app, command).stderr
    for item in community.labelling.labelled("check")["item"][:3]:
        community.labelling.answer("check", "two", item, "author")
    assert "in conflict, and so left out: 3." in CliRunner().invoke(app, command).stderr


def test_a_project_corrects_the_count_of_its_workspace(scan, community):
    community.ingest(scan.parent / "posts.jsonl")
    label_a_sample(community, None)
    community.count_mentions()
    assert community.mention_rates().report.overall.corrected.personal.value == near(25 / 40)
