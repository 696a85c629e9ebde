"""A study runs again from its archive."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import peerwell
from peerwell.errors import InputError
from peerwell.mentions.cohorts import CohortOptions, build_cohort, cohort_summary
from peerwell.mentions.scan import ScanOptions, read_scan, scan_files
from peerwell.sources import ReadOptions


def posts(disclosing=20):
    own, other = "I was diagnosed with asthma", "A leaflet on asthma is out"
    return pd.DataFrame(
        {
            "post_id": f"p{author}-{day}",
            "author": f"writer{author}",
            "when": pd.Timestamp("2024-01-01") + pd.Timedelta(days=day),
            "group": "lungs",
            "text": (own if author < disclosing else other) if day == 30 else "A cough again",
        }
        for author in range(60)
        for day in (1, 30, 50)
    )


OPTIONS = ScanOptions(with_text=True, read_options=ReadOptions({"created_at": "when"}))


@pytest.fixture(autouse=True)
def scanned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posts().to_csv("posts.csv", index=False)
    scan_files("posts.csv", "scan", OPTIONS)


def test_a_cohorts_report_is_made_again_from_the_archive_alone():
    cohort = build_cohort("scan", "posts.csv", "cohort", CohortOptions(matches=1))
    cohort_summary(cohort).save("paper")
    written = Path("paper/manifest.json").read_text()
    assert not any(
        it in written for it in (Path("scan.key").read_text().strip(), "writer", "cough")
    )
    shutil.rmtree("scan"), shutil.rmtree("cohort")
    again = peerwell.rerun("paper", out="again")
    assert (again.same_results, again.differences) == (True, [])

    posts(disclosing=12).to_csv("fewer.csv", index=False)
    changed = peerwell.rerun("paper", out="changed", files="fewer.csv")
    assert not changed.same_results
    assert changed.differences[0] == "Scan: The input files differs."
    assert "The table authors differs." in changed.differences


def test_labels_match_the_scan_that_is_made_again():
    labels = (
        peerwell.sample_mentions("scan", per_issue=40)
        .to_pandas()
        .assign(label=lambda it: it.index % 2)
    )
    peerwell.mention_report("scan", labels).save("paper")
    with pytest.raises(InputError, match="labels was not a file"):
        peerwell.rerun("paper")
    again = peerwell.rerun("paper", out="again", labels=labels)
    assert (again.same_results, again.differences) == (True, [])


def test_a_scan_without_its_key_says_so():
    with pytest.raises(InputError, match="first scan"):
        peerwell.rerun("scan", out=".")
    Path("scan.key").unlink()
    again = peerwell.rerun("scan", out="again")
    assert not again.same_results
    assert again.differences[0].startswith("Scan: The fingerprint key was")


def test_a_frame_is_scanned_and_followed_as_its_file_is():
    shutil.copy("scan.key", "framed.key")
    scan_files(posts(), "framed", OPTIONS)
    assert read_scan("framed")[0].collect().equals(read_scan("scan")[0].collect())
    assert len(build_cohort("framed", posts(), "cohort").members) == 20
    with pytest.raises(InputError, match="differs in: inputs"):
        scan_files(posts().iloc[::-1], "framed", OPTIONS)
    assert peerwell.rerun("framed", out="again", files=posts()).same_results


def test_a_workspaces_scan_is_made_again(community):
    community.ingest(posts().rename(columns={"when": "created_at"}))
    community.scan_mentions("own")
    assert str(Path.cwd()) not in json.dumps(read_scan("own")[1])
    again = peerwell.rerun("own", out="again", community=community)
    assert (again.same_results, again.differences) == (True, [])


def test_a_model_trained_on_a_frame_is_an_input_of_its_scan():
    texts = [f"{words} {n}" for n in range(30) for words in ("My gout hurt on day", "Gout news")]
    trained = peerwell.train_mentions(pd.DataFrame({"text": texts, "label": [True, False] * 30}))
    assert trained.table("models").to_polars()["auprc"][0] > 0.9
    model = trained.save_model("own.npz")
    made_by = scan_files("posts.csv", "own", replace(OPTIONS, model=model))["made_by"]
    assert made_by["fingerprints"]["model"] == trained.manifest.fingerprints["model"]
    assert peerwell.rerun("own", out="again").differences == []
