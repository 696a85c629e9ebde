from functools import partial

import pytest
from builders import ids, write_jsonl
from polling import wait_until
from selectolax.lexbor import LexborHTMLParser


def test_an_admin_uploads_browses_and_removes(client_as, community):
    line = '{"id": "%s", "title": "<b>Pacing", "source": "Our clinic", "text": "%s"}\n'
    content = line % ("a/b", "rest often " * 10_000) + line % ("c", "rest")
    with client_as("admin") as admin:  # entering it starts the worker
        fields = {"collection": "ours", "technicality": "0.2"}
        admin.post("/library/add", files={"file": ("x.jsonl", content.encode())}, data=fields)
        wait_until(lambda: "2 added" in admin.get("/library").text)
        assert community.collections()[0].technicality == 0.2
        assert "&lt;b&gt;Pacing" in admin.get("/library/collection?name=ours").text
        assert "Our clinic" in admin.get("/document?collection=ours&id=a/b").text
        admin.post("/library/remove-document", data={"collection": "ours", "document": "a/b"})
        assert [hit.id for hit in community.search("pacing")] == ["c"]
        page = admin.post("/library/remove-collection", data={"collection": "ours"})
        assert "The library is empty" in page.text
        assert admin.get("/library/collection?name=ours").status_code == 404


def test_a_slip_in_the_form_is_shown_at_once(client_as):
    for fields in {"technicality": "7"}, {"technicality": "high"}, {"collection": "forum"}:
        page = client_as("admin").post("/library/add", files={"file": ("a.txt", b"a")}, data=fields)
        assert page.status_code == 400
        assert f'value="{next(iter(fields.values()))}"' in page.text


def test_a_moderator_is_offered_no_changes(client_as, community, tmp_path):
    community.add_documents(write_jsonl(tmp_path / "ours.jsonl", [{"id": "a", "text": "Rest"}]))
    for path in "/library", "/library/collection?name=ours":
        page = client_as("moderator").get(path).text
        assert "<bdi>" in page
        assert 'action="/library' not in page


@pytest.mark.parametrize(
    "name",
    ["{} - " + "what to do " * 8 + ".txt", "é" * 100 + "{}" + "é" * 100 + ".txt", "a{}b.txt"],
)
def test_files_whose_names_differ_are_different_documents(client_as, community, name):
    with client_as("admin") as admin:
        for mark, words in ("&", "gout"), ("+", "asthma"), ("+", "eczema"):
            wait_until(lambda: not admin.app.state.worker.busy, seconds=60)
            admin.post("/library/add", files={"file": (name.format(mark), words.encode())})
            wait_until(partial(community.search, words), seconds=60)
    assert {hit.snippet for hit in community.search("gout asthma eczema")} == {"gout", "eczema"}


@pytest.mark.parametrize("others", [[], [{"id": "b", "text": "Walk"}]])
def test_removal_is_confirmed_and_a_double_click_is_told_the_truth(
    client_as, community, tmp_path, others
):
    rows = [{"id": "a", "text": "Rest"}, *others]
    community.add_documents(write_jsonl(tmp_path / "ours.jsonl", rows))
    admin = client_as("admin")
    listed = LexborHTMLParser(admin.get("/library/collection?name=ours").text)
    asked = admin.get(listed.css_first(".offer .button").attributes["href"])
    assert not listed.css(".offer form")
    assert "Remove this document?" in asked.text
    assert community.search("rest")
    for _ in range(2):
        page = admin.post("/library/remove-document", data={"collection": "ours", "document": "a"})
        assert "The document is no longer in the library" in page.text
    assert ids(community.search("rest walk")) == [row["id"] for row in others]
