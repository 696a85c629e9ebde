import pytest
from builders import post, workspace_holds, write_jsonl
from discourse_dumps import ROOM, backup, forum
from typer.testing import CliRunner

from peerwell.cli.app import app

ODD = """Forum export
Scribe,Moment,Musings,Thread name,Section,E-mail
ann,13/04/2024 10:00,Which pump do you all like best?,Pumps,Devices,a@example.org
bob,14/04/2024 11:00,Mine is as quiet as a numbat.,Re: Pumps,Devices,b@example.org
cy,15/04/2024 12:00,The wombat rota for May is here.,Rota,Staff room,c@example.org
"""


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "posts.csv").write_text(text)
        return tmp_path / "posts.csv"

    return write


def boards(preview):
    return {it.name: (it.posts, it.public, it.taken) for it in preview.boards}


def test_it_guesses_keeps_nothing_and_foretells_the_import(community, table):
    preview = community.imports.preview(path := table(ODD))
    assert preview.table.columns == {
        "author": "Scribe",
        "created_at": "Moment",
        "text": "Musings",
        "title": "Thread name",
        "group": "Section",
    }
    assert boards(preview) == {"Devices": (2, None, True), "Staff room": (1, None, False)}
    assert (preview.posts, preview.threads, preview.first.day, preview.last.day) == (2, 1, 13, 14)
    assert (preview.table.times.zoneless, preview.table.times.needs_order) == (True, False)
    assert "wombat" not in repr(preview)
    assert not workspace_holds(community, "numbat")
    assert community.imports.choices() == []
    assert community.ingest(path, **preview.options) == preview.report
    again = community.imports.preview(path)
    assert (again.options, again.report.unchanged, boards(again)) == ({}, 2, boards(preview))
    assert community.imports.preview(path, readmit_groups=["Staff room"]).report.added == 1


def test_every_problem_is_told_at_once(community, table):
    rows = "date,text,Flagged\n01/02/2024,a,yes\nsoon,b,no\n03/04/2024,c,no\nlater,d,no\n"
    preview = community.imports.preview(table(rows))
    told = ["who wrote", "'Flagged' may mark", "row 3: the date under 'date'", "row 5", "orders"]
    assert [it in problem for it, problem in zip(told, preview.problems, strict=True)] == [True] * 5
    assert preview.sample == []


def test_it_shows_no_words_that_the_store_would_refuse(community, tmp_path):
    community.erase("zelda", in_advance=True)
    rows = [post("2", "bob", 2, "1", text="wombat"), post("1", "ann", 1, text="a", private=1)]
    rows += [post("3", "zelda", 3, text="quokka"), post("4", "cy", 4, text="Hello")]
    preview = community.imports.preview(write_jsonl(tmp_path / "posts.jsonl", rows))
    assert [it.text for it in preview.sample] == ["Hello"]
    assert not preview.table.times.zoneless


def test_a_backup_says_which_boards_are_public(community, tmp_path):
    path = backup(tmp_path, forum())
    [room] = (it for it in community.imports.preview(path).boards if it.id == str(ROOM))
    assert (room.public, room.taken) == (False, False)
    ticked = community.imports.preview(path, **{room.option: [room.id]})
    assert boards(ticked)[room.name] == (room.posts, False, True)


def test_a_dry_run_makes_no_workspace_and_an_undo_says_what_it_does(table, tmp_path):
    def run(*words):
        return CliRunner().invoke(app, ["-w", str(tmp_path / "new"), "import", *map(str, words)])

    said = run(path := table(ODD), "--dry-run").stdout
    assert "--column author=Scribe" in said
    assert "--exclude-group 'Staff room'" in said
    assert '"posts": 2' in run(path, "--dry-run", "--json").stdout
    assert not (tmp_path / "new").exists()
    run(table("Posted by,When,What they wrote\nann,2024-01-01,Hello\n"))
    assert "would:\n  Remove the 1 post" in run("--undo", "--dry-run").stdout
    assert "Undone" in run("--undo").stdout
    assert run("--undo").exit_code


@pytest.mark.parametrize("heading", ["Board", "Section"])
def test_the_command_leaves_out_what_its_dry_run_did(community, table, heading):
    def run(*words):
        given = ["-w", str(community.folder), "import", str(path), *words]
        return CliRunner().invoke(app, given, catch_exceptions=False).output

    path = table(
        f"Posted by,When,What they wrote,Subject,{heading}\n"
        "ann,2024-01-01,Hello,Pumps,Internal medicine\ncy,2024-01-02,wombat,Rota,Staff room\n"
    )
    assert "wombat" not in run("--dry-run")
    assert "'Staff room' sounds private" in run()
    assert community.posts()["title"].to_list() == ["Pumps"]
    assert not workspace_holds(community, "wombat")
    assert "wombat" in run("--dry-run", "--include-group", "Staff room")
    run("--include-group", "Staff room")
    assert len(community.posts()) == 2
