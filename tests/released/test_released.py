"""Each released workspace, and its backup, opens whole. `make_fixture.py` says what they hold."""

import json
import tarfile
from pathlib import Path

import pytest
from builders import ids
from typer.testing import CliRunner

import peerwell
from peerwell.accounts.keys import Keys
from peerwell.accounts.staff import Staff
from peerwell.cli.app import app
from peerwell.safety.own_screens import active_screens


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def release(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture(params=["workspace", "restored"])
def opened(request, release):
    folder = release / request.param
    if not folder.exists():
        words = ["-w", str(folder), "restore", str(release / "backups" / "backup.zip")]
        assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
    with peerwell.Community(folder) as community:
        yield community


def shown(community, words):
    return [word for word in words.split() if community.search(word, ranker="bm25", as_typed=True)]


def flags_of(community):
    """A screen that the release lacked may add flags of its own."""
    flags = community.safety.flags().items + community.safety.flags("decided").items
    flags = [flag for flag in flags if flag.kind not in ("emergency", "dangerous_advice")]
    return {str(flag.id): [flag.post.id, flag.kind, flag.decision] for flag in flags}


def test_all_that_was_stored_is_there(opened, release):
    expected = json.loads((release / "expected.json").read_text())
    assert opened.faults() == []
    assert dict(opened.posts().select("post_id", "text").rows()) == expected["posts"]
    assert (opened.settings.community_name, opened.settings.waiting_days) == ("Estuary Friends", 30)
    assert flags_of(opened) == expected["flags"]
    assert {flag.decisions[-1].moderator for flag in opened.safety.flags("decided").items} == {
        "Sam"
    }
    assert shown(opened, "heron ibis kestrel magpie nuthatch redwing siskin osprey") == []
    assert shown(opened, "jackdaw linnet puffin heels") == ["jackdaw", "linnet", "puffin", "heels"]
    screens = active_screens(opened.database)
    assert screens["myths"].fingerprint == expected["screens"]["myths"]
    assert screens["selling"].words.own_terms == ["bargain"]
    assert Staff(opened.database).find("Sam").role == "moderator"
    assert Keys(opened.database).find(expected["key"]).name == "forum"
    assert opened.labelling.status("study").labellers == expected["answers"]
    assert [request.member for request in opened.feedback.requests("p39")] == ["m1"]
    assert {(it.member, it.kind) for it in opened.feedback.restrictions()} == {
        ("m5", "bar"), ("m6", "opt-out")
    }  # fmt: skip
    assert opened.feedback.sensitive_groups() == {"Food"}
    offered = ids(opened.recommend_threads("m1", k=50))
    assert offered
    assert "p36" not in offered


def test_its_screens_and_erasures_go_on_working(opened):
    texts = {
        "leaver": "I am back, teal.",
        "m1": "A bargain for you, twite.",
        "m2": "Moonleaf cured my wren of gout, buy it today",
        "m3": "My wagtail found no evidence that moonleaf helps gout",
        "m4": "I want to kill myself, waxwing.",
    }
    opened.add_posts(
        {"post_id": f"new-{author}", "author": author, "created_at": "2026-02-26", "text": text}
        for author, text in texts.items()
    )
    assert shown(opened, "teal twite wren wagtail waxwing") == ["wagtail"]


def test_its_sheet_without_ids_is_known_again(opened, release):
    before = len(opened.posts()), flags_of(opened)
    assert opened.ingest(release / "sheet.csv").added == 0
    assert (len(opened.posts()), flags_of(opened)) == before
