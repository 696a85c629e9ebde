"""Each report shows itself, and runs again from its manifest."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import peerwell
from peerwell.errors import InputError
from peerwell.exhibits import Manifest


def forum():
    random, size = np.random.default_rng(0), 700
    posts = pd.DataFrame({"created_at": pd.date_range("2025-01-06", periods=size, freq="4h")})
    rare = posts.index >= size - 4
    return posts.assign(
        post_id=posts.index + 1,
        parent_id=np.where(posts.index % 3, posts.index // 3 * 3 + 1, np.nan),
        author=[f"member-{n}" for n in random.integers(40, size=size)],
        group=np.where(rare, "Rare", [f"Group {n // 3 % 12}" for n in range(size)]),
        text="confided words",
    )


CAMPS = pd.DataFrame({"member": [f"member-{n}" for n in range(40)], "label": ["for", "anti"] * 20})


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    with peerwell.Community(tmp_path_factory.mktemp("studied")) as community:
        community.configure(embedding_model="")
        community.ingest(forum())
        yield community


@pytest.mark.parametrize(
    "make",
    [
        lambda it: it.report(last="quarter"),
        lambda it: it.vitality.report(),
        lambda it: it.camps(CAMPS),
        lambda it: it.evaluate.vitality(),
        lambda it: it.evaluate.factors(["pmf"], ["B"], ["time"], rank=2),
        lambda it: it.evaluate.links(
            weeks=1, training_weeks=2, classifiers=["logistic"], until="2025-04-01"
        ),
    ],
)
def test_a_saved_report_names_nobody_and_runs_again(studied, tmp_path, make):
    folder = make(studied).save(tmp_path)
    assert list(folder.glob("*.pdf")) and list(folder.glob("*.tex"))
    for file in set(folder.iterdir()) - set(folder.glob("*.pdf")):
        words = file.read_text()
        assert not any(it in words for it in ("member-1", "member-2", "confided", "Rare")), file
    frames = {"labels": CAMPS} if "labels" in Manifest.read(folder).inputs else {}
    again = peerwell.rerun(folder, community=studied, **frames)
    assert (again.same_results, again.differences) == (True, [])


def test_a_new_import_matches_until_its_posts_change(studied, community):
    manifest = studied.report().exhibits().record()
    community.ingest(forum().iloc[::-1])
    assert peerwell.rerun(manifest, community=community).differences == []
    community.add_posts(forum().tail(6).assign(post_id=range(900, 906), author="other"))
    again = peerwell.rerun(replace(manifest, software={"peerwell": "0.0"}), community=community)
    assert not again.same_results
    assert again.differences[0].startswith("The version of peerwell was 0.0")
    assert {"The input community differs.", "The table figures differs."} <= set(again.differences)


def test_a_file_is_found_again_or_asked_for(studied, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CAMPS.to_csv("camps.csv", index=False)
    manifest = studied.camps(tmp_path / "camps.csv").exhibits().record()
    assert manifest.inputs["labels"]["path"] == "camps.csv"
    assert peerwell.rerun(manifest, community=studied).same_results
    (tmp_path / "camps.csv").rename("moved.csv")
    with pytest.raises(InputError, match="not in the working folder as camps"):
        peerwell.rerun(manifest, community=studied)
    assert peerwell.rerun(manifest, community=studied, labels="moved.csv").differences == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"call": "community.erase", "options": {"member": "member-1"}}, "cannot run"),
        ({"call": "community.report", "options": {"colour": 1}}, "colour"),
        ({"call": "community.report", "options": []}, "not the manifest"),
        ([], "not the manifest"),
    ],
)
def test_a_manifest_can_only_make_a_report(studied, tmp_path, content, message):
    (tmp_path / "manifest.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        peerwell.rerun(tmp_path, community=studied)
