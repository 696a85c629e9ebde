import json
import os
import subprocess
import sys

import pytest
from builders import post, write_jsonl


@pytest.fixture
def run(tmp_path):
    def run(*arguments):
        command = [
            sys.executable,
            "-m",
            "peerwell",
            "-w",
            str(tmp_path / "w"),
            *map(str, arguments),
        ]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


def test_from_an_export_to_results(run, tmp_path):
    rows = [post("1", "ann", 0, title="[red]Pump\x1b[2J alarms"), post("2", "bob", 1, text="Hi")]
    assert "Added 2," in run("import", write_jsonl(tmp_path / "posts.jsonl", rows)).stdout
    [suggestion] = json.loads(run("recommend", "threads", "bob", "--json").stdout)
    assert suggestion["id"] == "1"
    assert {"score", "reason"} < suggestion.keys()
    shown = run("search", "pump", "alarm").stdout
    assert "[red]Pump" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("environment", "name"),
    [
        ({"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, "Zoë 😭".encode()),
        ({"PYTHONIOENCODING": "cp1252"}, b"Zo\xeb ?"),
    ],
)
def test_output_survives_a_narrow_encoding(run, tmp_path, environment, name):
    rows = [post("1", "ann", 0, title="Zoë 😭 socks"), post("2", "bob", 1, text="Hi")]
    run("import", write_jsonl(tmp_path / "posts.jsonl", rows))
    for command in ["search", "socks"], ["recommend", "threads", "bob"]:
        shown = subprocess.check_output(
            [sys.executable, "-m", "peerwell", "-w", tmp_path / "w", *command],
            env=os.environ | environment,
        )
        assert name in shown


def test_a_mistake_gets_one_line(run, tmp_path):
    (tmp_path / "bad.csv").write_text("author,created_at\nann,2024-01-01\nbob,soon\n")
    for arguments, cause in [
        (("search", "pump"), "no workspace"),
        (("import", tmp_path / "bad.csv"), "soon"),
    ]:
        result = run(*arguments)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert cause in result.stderr


def test_help_loads_no_heavy_library():
    code = """import sys, peerwell.cli.app as cli
cli.app(["--help"], standalone_mode=False)
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "polars", "fastapi", "tantivy", "sklearn", "peerwell.records"} & set(
        loaded
    )
