import json
from datetime import date

import pytest
from builders import at, day_post, ids, post, write_jsonl
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError, NotFoundError
from peerwell.library import merge_documents
from peerwell.records import Document
from peerwell.search.judged import read_judged

PLAIN = "The pain in my feet is bad at night."
TECHNICAL = "Nocturnal neuropathic pain accompanies distal sensorimotor polyneuropathy."


@pytest.fixture
def with_vectors(embedding_model, monkeypatch):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", embedding_model)


@pytest.fixture
def crowded(community):
    """Three weak matches in a small group, behind hundreds of strong ones."""
    loud = [day_post(f"a{i}", "ann", 0, text="insulin insulin", group="Big") for i in range(300)]
    quiet = [day_post(f"b{i}", "bo", i + 0.9, text="insulin, once", group="Few") for i in (1, 2, 3)]
    community.add_posts(loud + quiet)
    pages = [
        Document("dated", "leaflets", text="insulin", source="Clinic", published_at=at(72)),
        Document("undated", "leaflets", text="insulin"),
    ]
    merge_documents(community.database, pages)
    return community


def test_a_narrow_filter_still_fills_the_list(crowded):
    assert ids(crowded.search("insulin", k=3, group="few")) == ["b1", "b2", "b3"]
    assert ids(crowded.search("insulin", since="2024-01-02", until=date(2024, 1, 3))) == [
        "b1",
        "b2",
    ]
    assert set(ids(crowded.search("insulin", since="2024-01-04"))) == {"b3", "dated"}
    assert crowded.search("insulin", group="Big", since="2024-01-02") == []


def test_filters_hold_for_search_by_meaning(crowded, with_vectors):
    crowded.embed()
    assert sorted(ids(crowded.search("diabetes injection", group="Few"))) == ["b1", "b2", "b3"]
    assert crowded.search("diabetes injection", since="2030-01-01") == []


def test_a_document_gives_its_source_and_date(crowded):
    [hit] = crowded.search("insulin", collection="leaflets", until="2025-01-01")
    assert (hit.source, hit.created_at) == ("Clinic", at(72))


def test_bad_options_are_refused(crowded):
    for options in ({"since": "May"}, {"since": "2025-01-01", "until": "2024-01-01"}):
        with pytest.raises(InputError, match="date"):
            crowded.search("insulin", **options)
    with pytest.raises(InputError, match="plain"):
        crowded.search("insulin", prefer="easy")
    with pytest.raises(NotFoundError, match="group"):
        crowded.search("insulin", group="None")


def test_a_preference_reorders_only_close_results(community):
    community.add_posts([post("p", "ann", 0, text=PLAIN), post("t", "bo", 1, text=TECHNICAL)])
    hits = community.search("pain", prefer="plain")
    assert [(hit.id, hit.reading_level) for hit in hits] == [("p", "plain"), ("t", "technical")]
    assert ids(community.search("pain", k=1, prefer="technical")) == ["t"]
    assert ids(community.search("neuropathic pain", prefer="plain")) == ["t", "p"]


def test_a_viewer_gets_their_own_level_by_default(community):
    community.add_posts([post("p", "ann", 0, text=PLAIN), post("t", "bo", 1, text=TECHNICAL)])
    community.add_posts([post("c", "cy", 2, text="We had a good day with the kids. " * 20)])
    assert ids(community.search("pain", viewer="cy")) == ["p", "t"]
    assert ids(community.search("pain", viewer="cy", prefer="any")) == ["t", "p"]


def test_a_long_document_is_scored_by_its_best_section(community):
    filler = "other words here " * 160
    pages = [
        Document("long", "c", text=filler * 20 + "gout " * 3 + filler),
        Document("short", "c", text="gout " + filler),
    ]
    merge_documents(community.database, pages)
    assert ids(community.search("gout")) == ["long", "short"]


def test_the_snippet_comes_from_the_closest_passage(community, with_vectors):
    text = "Parking is free for visitors. " * 64 + "An inhaler opens the airways. " * 32
    merge_documents(community.database, [Document("d", "c", text=text)])
    community.embed()
    [hit] = community.search("asthma medicine")
    assert hit.snippet.startswith("… An inhaler")


def test_related_lists_leave_out_the_thread_itself_and_sensitive_groups(community):
    community.add_posts(
        [
            post("1", "ann", 0, title="Tingling feet at night"),
            post("2", "bo", 1, title="Feet keep tingling"),
            post("3", "cy", 2, title="Tingling feet again", group="HIV"),
            post("4", "di", 3, title="Film night"),
        ]
    )
    merge_documents(community.database, [Document("d", "c", text="Why feet tingle")])
    community.configure(sensitive_groups="HIV")
    assert ids(community.related("1")) == ["2", "d"]
    assert "3" in ids(community.related("1", viewer="cy"))
    with pytest.raises(NotFoundError):
        community.related("9")


def test_a_judged_collection_is_scored(tmp_path):
    with pytest.raises(InputError, match="qrels"):
        read_judged(tmp_path)
    rows = [{"_id": "a", "text": "gout"}, {"_id": "b", "text": "asthma"}]
    write_jsonl(tmp_path / "corpus.jsonl", rows)
    write_jsonl(tmp_path / "queries.jsonl", [*rows, {"_id": "unjudged", "text": "gout"}])
    (tmp_path / "qrels.tsv").write_text("query-id\tcorpus-id\tscore\na\ta\t2\nb\ta\t1\nb\tb\t0\n")
    arguments = ["evaluate", "search", str(tmp_path), "--ranker", "bm25", "--json"]
    [result] = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert (result["queries"], result["ndcg"][0]) == (2, 0.5)
    qrels = tmp_path / "qrels.tsv"
    qrels.write_bytes(qrels.read_text().replace("score", "оценка").encode("cp1251"))
    options = ["--encoding", "cp1251", "--column", "score=оценка"]
    [again] = json.loads(CliRunner().invoke(app, [*arguments, *options]).stdout)
    assert again["ndcg"] == result["ndcg"]


def test_the_command_says_what_it_corrected(crowded):
    arguments = ["-w", str(crowded.folder), "search", "insluin", "--group", "Few", "--json"]
    result = CliRunner().invoke(app, arguments)
    assert '"insluin" as "insulin"' in result.stderr
    assert len(json.loads(result.stdout)) == 3
