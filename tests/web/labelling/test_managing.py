import csv
import io
import tempfile

import pytest
from builders import day_post

FORM = {"project": "check", "source": "table", "scheme": "mentions", "sample": "given"}
TABLE = "id,text,issue,private\n=1+1,=SUM(A1) my asthma,@asthma,no\n2,A secret,asthma,yes\n"


@pytest.fixture
def admin(client_as):
    return client_as("admin")


def upload(client, table=TABLE, **fields):
    return client.post("/labelling/create", data=FORM | fields, files={"file": ("t.csv", table)})


def test_a_table_is_labelled_exported_and_removed(admin, community, tmp_path, monkeypatch):
    (staging := tmp_path / "staging").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(staging))
    assert "Added 1 item. Left out 1 row" in upload(admin).text
    assert list(staging.iterdir()) == []
    [item] = community.labelling.unfinished("check")["item"]
    for labeller in "one", "two":
        community.labelling.answer("check", labeller, item, "author")
    sent = admin.post("/labelling/export", data={"project": "check", "resolution": "gold"})
    [row] = csv.DictReader(io.StringIO(sent.text))
    assert (row["text"], row["source"], row["label"]) == ("'=SUM(A1) my asthma", "'=1+1", "1")
    assert "2 answers from 2 labellers" in admin.get("/labelling/remove?project=check").text
    assert community.labelling.projects() == ["check"]
    assert "is removed" in admin.post("/labelling/remove", data={"project": "check"}).text
    assert community.labelling.projects() == []
    assert [(entry.sentence, entry.target) for entry in community.rights.audit(3)] == [
        (f"{done} a labelling project.", "project check")
        for done in ("Removed", "Exported", "Created")
    ]


@pytest.mark.parametrize(("last", "drawn"), [("stratified", "stratified"), ("", "given")])
def test_a_scans_sample_is_still_random_when_taken_whole(admin, community, last, drawn):
    upload(admin, f"id,issue,text,drawn,label\na,flu,My flu,stratified,\nb,flu,Flu jabs,{last},\n")
    for item in community.labelling.unfinished("check")["item"]:
        for labeller in "one", "two":
            community.labelling.answer("check", labeller, item, "author")
    labels = community.labelling.labelled("check").sort("source")
    assert labels.select("source", "drawn").rows() == [("a", drawn), ("b", drawn)]


def test_a_sample_of_the_posts_is_drawn_and_extended(admin, community):
    community.add_posts(day_post(f"p{n}", f"m{n}", n, text=f"I have asthma {n}") for n in range(50))
    form = FORM | {"source": "posts", "sample": "stratified", "size": "10"}
    assert "Added 10 items" in admin.post("/labelling/create", data=form).text
    admin.post("/labelling/extend", data={"project": "check", "size": "50"})
    assert community.labelling.status("check").items == 50
    upload(admin, project="copies")
    refused = admin.post("/labelling/extend", data={"project": "copies", "size": "5"})
    assert (refused.status_code, community.labelling.status("copies").items) == (400, 1)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sample": "stratified", "size": "many"}, "a whole number"),
        ({"scheme": "scheme.toml"}, "Choose what the labellers are asked"),
        ({"source": "posts"}, "You chose a file"),
        ({"text": "words"}, "t.csv"),
    ],
)
def test_a_mistake_is_named_and_keeps_what_was_entered(admin, community, fields, message):
    page = upload(admin, project="Spring <b>", **fields)
    assert (page.status_code, community.labelling.projects()) == (400, [])
    assert message in page.text
    assert all(f'value="{it}"' in page.text for it in ("Spring &lt;b&gt;", fields.get("size", "")))
    assert "--column" not in page.text


def test_only_admins_are_offered_the_form(client_as):
    offered = [
        "Start a project" in client_as(r).get("/labelling").text for r in ("admin", "labeller")
    ]
    assert offered == [True, False]
