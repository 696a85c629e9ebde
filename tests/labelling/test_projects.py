import csv
import json

import pytest
from builders import post, workspace_holds, write_jsonl
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.labelling import Candidate
from peerwell.mentions.scan import read_scan

POSTS = [
    post("a", "ann", 0, text="My asthma is zorbly today, @bob"),
    post("b", "bob", 1, text="My aunt has diabetes"),
    post("c", "cyd", 2, text="Nice weather"),
    post("d", "ann", 3, recipient="bob"),
]


def label_all(labelling, labeller, option):
    while item := labelling.turn("p", labeller).item:
        labelling.answer("p", labeller, item, option)


@pytest.fixture
def labelling(community):
    community.add_posts(POSTS)
    community.labelling.create("p")
    return community.labelling


@pytest.fixture
def run(community):
    def invoke(*arguments):
        command = list(map(str, ["-w", community.folder, *arguments]))
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    return invoke


def test_only_a_conflict_reaches_a_third_labeller(labelling):
    label_all(labelling, "one", "author")
    labelling.answer("p", "two", labelling.turn("p", "two").item, "relative")
    disputed = labelling.turn("p", "two").item
    labelling.answer("p", "two", disputed, "worry")
    assert (labelling.status("p").conflicts, len(labelling.labelled("p"))) == (1, 1)
    assert labelling.turn("p", "one").item is None
    assert labelling.turn("p", "three").item == disputed
    label_all(labelling, "three", "worry")
    found = labelling.labelled("p")
    assert found.select("positive", "option").rows() == [(True, None), (False, "worry")]
    assert set(found["source"]) == {"a", "b"}
    assert "bob" not in "".join(found["text"])


def test_items_follow_their_posts(community, labelling, tmp_path):
    label_all(labelling, "one", "author")
    label_all(labelling, "two", "author")
    community.ingest(write_jsonl(tmp_path / "again.jsonl", [p | {"group": "g"} for p in POSTS[:3]]))
    assert len(labelling.labelled("p")) == 2
    community.add_posts([POSTS[1] | {"text": "Diabetes is in the news"}])
    assert labelling.labelled("p")["source"].to_list() == ["a"]
    community.add_posts([POSTS[0] | {"deleted": True}])
    assert (labelling.status("p").items, labelling.status("p").labellers) == (1, {})
    community.tidy()
    assert not workspace_holds(community, "zorbly")


def test_each_item_records_how_it_was_drawn(community):
    labelling = community.labelling
    listed = [Candidate(str(n), f"text {n}", "", n / 10) for n in range(11)]
    labelling.create("p", listed, "yes-no", sample="uncertainty", size=1)
    labelling.create("p", listed, sample="uncertainty", size=2, extend=True)
    label_all(labelling, "one", "yes")
    label_all(labelling, "two", "yes")
    drawn = labelling.labelled("p").select("source", "drawn").rows()
    assert sorted(drawn) == [(item, "uncertainty") for item in "456"]
    assert labelling.create("p", listed, size=11, extend=True).added == 8
    assert set(labelling.labelled("p")["drawn"]) == {"stratified"}


def test_extending_a_project_does_not_repeat_its_draw(community):
    labelling = community.labelling
    listed = [Candidate(str(n), f"text {n}") for n in range(200)]
    labelling.create("p", listed, "yes-no", size=10)
    assert labelling.create("p", listed, size=10, extend=True).added == 10
    assert labelling.create("p", listed, size=10, seed=0, extend=True).added == 0
    assert [sample.seed for sample in labelling.status("p").samples] == [0, 1, 0]


def test_a_draw_keeps_to_the_issues_named(community):
    labelling = community.labelling
    listed = [Candidate(str(n), f"text {n}", ["flu", "gout", "acne"][n % 3]) for n in range(60)]
    labelling.create("p", listed, "yes-no", size=15, issues=["Gout"])
    assert labelling.create("p", listed, size=9, issues=["gout"], extend=True).added == 5
    assert set(labelling.unfinished("p")["issue"]) == {"gout"}
    with pytest.raises(InputError, match="Its issues: acne, flu, gout"):
        labelling.create("q", listed, issues=["cold"])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"project": "p"}, "already"),
        ({"project": "q", "size": 0}, "size"),
        ({"project": "q", "source": []}, "nothing to label"),
        ({"project": "q", "scheme": "yes-no", "sample": "uncertainty"}, "probability"),
        ({"project": "p", "scheme": "yes-no", "extend": True}, "another scheme"),
    ],
)
def test_a_bad_request_makes_no_project(labelling, options, problem):
    with pytest.raises(InputError, match=problem):
        labelling.create(**options)
    assert labelling.projects() == ["p"]


def test_items_from_a_scan_keep_its_ids(community, run, tmp_path):
    table = write_jsonl(tmp_path / "posts.jsonl", POSTS[:3])
    run("mentions", "scan", table, "--out", tmp_path / "bare")
    with pytest.raises(InputError, match="--with-text"):
        run("labels", "create", "p", tmp_path / "bare")
    run("mentions", "scan", table, "--out", tmp_path / "scan", "--with-text")
    run("labels", "create", "p", tmp_path / "scan")
    label_all(community.labelling, "one", "author")
    label_all(community.labelling, "two", "author")
    scanned = read_scan(tmp_path / "scan")[0].collect()
    assert set(community.labelling.labelled("p")["source"]) == set(scanned["id"])


def test_a_round_trip_through_a_crowd_platform(run, tmp_path):
    def rows(path):
        return list(csv.DictReader(path.read_text().splitlines()))

    table, out, back = (tmp_path / name for name in ("items.csv", "out.csv", "back.csv"))
    table.write_text("text,private\n=1+1,\nsecret,yes\n")
    assert "Added 1," in run("labels", "create", "p", table, "--scheme", "yes-no")
    run("labels", "export", "p", out)
    [row] = rows(out)
    assert (row["text"], row["wanted"]) == ("'=1+1", "2")
    answers = "Input.item,WorkerId,Answer.label,AssignmentStatus\n#,W1,Yes,\n#,W2,1,\ngone,W1,no,\n"
    answers = answers.replace("#", row["item"])
    back.write_text(answers.replace(",1,", ",maybe,"))
    with pytest.raises(InputError, match="row 3: 'maybe' is not an option"):
        run("labels", "import", "p", back)
    back.write_text(answers)
    assert "Added 2," in run("labels", "import", "p", back)
    assert "Added 0, updated 0, unchanged 2, skipped 1" in run("labels", "import", "p", back)
    with pytest.raises(InputError, match="--overwrite"):
        run("labels", "export", "p", out, "--resolved")
    run("labels", "export", "p", out, "--resolved", "--overwrite")
    assert [(row["label"], row["drawn"]) for row in rows(out)] == [("1", "given")]
    assert "Finished 1 of 1" in run("labels", "status", "p")
    back.write_text(answers.replace(",1,", ",1,Rejected"))
    assert "removed 1" in run("labels", "import", "p", back)
    assert json.loads(run("labels", "status", "p", "--json"))["labellers"] == {"W1": 1}
    with pytest.raises(InputError, match="--with-answers"):
        run("labels", "remove", "p")
    run("labels", "remove", "p", "--with-answers")
    assert json.loads(run("labels", "list", "--json")) == []


def test_a_sample_that_falls_short_of_its_size_says_so(community):
    listed = [Candidate(str(n), f"text {n}") for n in range(4)]
    assert community.labelling.create("enough", listed, "yes-no", size=4).notices == []
    [notice] = community.labelling.create("short", listed, "yes-no", size=9).notices
    assert "only 4 items" in notice


def test_a_labeller_cannot_break_their_own_tie_in_another_letter_case(labelling, tmp_path):
    label_all(labelling, "Inès", "author")
    label_all(labelling, "Omar", "worry")
    first, second = labelling.unfinished("p")["item"]
    answers = tmp_path / "answers.csv"
    answers.write_text(f"item,labeller,answer\n{first},INÈS,author\n", encoding="utf-8")
    assert labelling.import_answers("p", answers).unchanged == 1
    assert labelling.turn("p", "omar").item is None
    labelling.answer("p", "omar", second, "worry")
    status = labelling.status("p")
    assert (status.conflicts, status.labellers) == (2, {"Inès": 2, "Omar": 2})
    labelling.undo("p", "OMAR", second)
    assert labelling.status("p").labellers["Omar"] == 1
