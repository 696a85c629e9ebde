import json

from builders import write_jsonl
from typer.testing import CliRunner

from peerwell.cli.app import app


def test_add_list_and_remove(tmp_path):
    def run(*arguments):
        command = ["-w", tmp_path / "w", "library", *arguments]
        return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).stdout

    rows = [{"id": f"d{number:02}", "text": "Rest"} for number in range(21)]
    assert "Added 21," in run(
        "add", write_jsonl(tmp_path / "ours.jsonl", rows), "--technicality", 0
    )
    assert json.loads(run("list", "--json")) == [
        {"name": "ours", "documents": 21, "technicality": 0}
    ]
    assert "d20" in run("list", "ours", "--page", 2)
    assert run("remove", "ours", "d00", "d01") == "Removed 2.\n"
    assert json.loads(run("remove", "ours", "--json")) == {"removed": 19}


def add(tmp_path, content, *options):
    (tmp_path / "ours.csv").write_bytes(content)
    library = ["-w", str(tmp_path / "w"), "library"]
    for command in ["add", str(tmp_path / "ours.csv"), *options], ["list", "ours"]:
        result = CliRunner().invoke(app, [*library, *command], catch_exceptions=False)
    return result.stdout


def test_a_table_in_another_encoding(tmp_path):
    content = "id,title,text\na,Café,Rest\n".encode("cp1252")
    assert "Café" in add(tmp_path, content, "--encoding", "cp1252")


def test_the_order_of_a_date_can_be_named(tmp_path):
    content = b"id,text,published\na,Rest,03/04/2024\n"
    assert "2024-04-03" in add(tmp_path, content, "--date-order", "dmy")
