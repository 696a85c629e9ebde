"""The researchers' guide is one study, which runs from archive to paper as it is written."""

import json
import random
import re
from pathlib import Path

import polars as pl
import pytest
import zstandard
from typer.testing import CliRunner

import peerwell
from peerwell.cli.app import app
from peerwell.errors import InputError

GUIDE = (Path(__file__).resolve().parents[1] / "docs/guides/researchers.md").read_text("utf-8")
ARCHIVE = '["RS_2024.zst", "RC_2024.zst"]'
NEW_YEAR, DAY = 1_704_067_200, 86_400
NEWS = ["A study of {} is out today", "=Is there a leaflet on {}?"]
OWN = ["I was diagnosed with long covid last spring", "I take metformin every morning"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def history(author, draw):
    """A post a month. Every third author starts a drug in summer, and then tends to feel sick."""
    starts = author % 3 == 0
    for month in range(12):
        if starts and month == 6:
            drug = draw.choice(["Ozempic", "Mounjaro"])
            text = f"I've been on {drug} for two weeks and I take it on Sundays"
        elif draw.random() < (0.6 if starts and month > 6 and author % 4 else 0.02):
            text = "So much nausea today"
        elif draw.random() < 0.2:
            text = draw.choice(NEWS).format(draw.choice(["long covid", "metformin"]))
        elif draw.random() < 0.1:
            text = draw.choice(OWN)
        else:
            text = "A fine day for a walk"
        yield NEW_YEAR + (30 * month + draw.randrange(5)) * DAY, text


def write_archive():
    draw, threads, replies = random.Random(0), [], []
    for author in range(180):
        for month, (time, text) in enumerate(history(author, draw)):
            post = {"id": f"{author}x{month}", "author": f"user{author}", "created_utc": time}
            post["subreddit"] = "health"
            if month % 2:
                replies.append(post | {"body": text, "link_id": f"t3_{author + 1}x{month - 1}"})
            else:
                threads.append(post | {"title": text, "selftext": ""})
    for name, posts in zip(json.loads(ARCHIVE), (threads, replies), strict=True):
        lines = "".join(json.dumps(post) + "\n" for post in posts)
        Path(name).write_bytes(zstandard.compress(lines.encode()))


def run(guide):
    """Its cells in turn. A rule stands in for the labellers."""
    names = {}
    for cell in re.findall(r"```python\n(.*?)```", guide, re.DOTALL):
        if "labels.csv" in cell:
            own = pl.col("text").str.contains(r"\bI\b")
            label = pl.when(own).then(pl.lit("author")).otherwise(pl.lit("none"))
            pl.read_csv("sample.csv").with_columns(label=label).write_csv("labels.csv")
        exec(cell, names)
    for part in re.findall(r"\\(?:input|includegraphics)\S*?\{(.*)\}", guide):
        assert Path("paper", part if "." in part else f"{part}.tex").is_file()
    return names


def test_the_study_runs_on_a_reddit_archive_and_finds_what_was_planted():
    write_archive()
    study = run(GUIDE)

    rates = study["rates"].table("rates").to_polars().filter(method="corrected")
    assert set(study["issues"]) < set(rates["issue"])
    assert len(study["cohort"].members) == 60
    assert set(study["pairs"].table("together").to_polars()["symptom"]) == {"Nausea"}
    nausea = study["change"].table("change").to_polars().filter(concept="Nausea")
    assert nausea["difference_low"].item() > 0.2
    assert {path.stem for path in Path("paper").glob("*/*.pdf")} == {
        *("rates", "differences", "trends", "periods", "balance", "together", "change")
    }
    shared = "".join(p.read_text("utf-8") for p in Path("paper").glob("*/*") if p.suffix != ".pdf")
    assert not re.search(r"user\d|Sundays|leaflet", shared)

    sheet = pl.read_csv("sample.csv")["text"]
    assert sheet.str.starts_with("'=").any() and not sheet.str.starts_with("=").any()
    peerwell.sample_mentions("scan", out="sample.csv")  # as when the cell is run again
    with pytest.raises(InputError, match="perhaps your labels"):
        peerwell.sample_mentions("scan", out="labels.csv")


def test_the_study_runs_on_real_posts(shared_data):
    """Two authors there take GLP-1 drugs, so it follows others.

    To save time it seeks matches among fewer authors, and stops before running it all again.
    """
    archive = repr(str(shared_data / "communities/rare-disease.csv.gz"))
    guide = GUIDE.replace(ARCHIVE, archive).replace("glp-1 drugs", "antidepressants")
    guide = guide.replace('"cohort", ', '"cohort", pool_posts=4000, ')
    study = run(guide.partition("## 6.")[0])
    assert study["rates"].differences and len(study["cohort"].comparison) > 100
    assert len(study["pairs"].table("together").frame) > 10


def test_a_report_names_an_issue_that_was_sought_in_vain():
    posts = {
        "post_id": ["1"],
        "author": ["a"],
        "created_at": ["2024-05-01"],
        "text": ["Long covid"],
    }
    peerwell.scan_files(pl.DataFrame(posts), "scan", issues=["covid", "Wegovy"], workers=1)
    assert peerwell.mention_report("scan").notices == ["No post names: covid, wegovy."]
    with pytest.raises(InputError, match="not both"):
        peerwell.scan_files(pl.DataFrame(posts), "other", issues=["covid"], lexicon="mine.toml")


def test_the_command_takes_issues_and_the_groups_that_its_refusal_asks_for():
    post = {"id": 1, "post_number": 1, "username": "ann", "user_id": 1, "post_type": 1}
    post |= {"created_at": "2024-05-01T10:00:00Z", "cooked": "<p>I take Wegovy for gout</p>"}
    thread = {"id": 1, "title": "Hello", "category_id": 5, "archetype": "regular", "visible": True}
    Path("1.json").write_text(json.dumps(thread | {"post_stream": {"posts": [post]}}))
    scan = ["mentions", "scan", "1.json", "--issue", "semaglutide", "--workers", "1", "--out"]
    refused = CliRunner().invoke(app, [*scan, "scan"])
    assert refused.exit_code and "--all-groups" in f"{refused.output}{refused.exception}"
    for words in ["scan", "--all-groups"], ["named", "--include-group", "5"]:
        assert CliRunner().invoke(app, scan + words).exit_code == 0
        assert peerwell.read_scan(words[0])[0].collect()["issue"].to_list() == ["semaglutide"]
