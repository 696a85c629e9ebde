"""The manual covers the product, its links lead somewhere, and its examples run."""

import re
from pathlib import Path

import pytest
import typer.main

import peerwell
from peerwell.cli.app import app
from peerwell.settings import describe_settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def commands(group, prefix="peerwell"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"


def test_every_command_is_documented():
    names = commands(typer.main.get_command(app))
    assert [name for name in names if f"`{name}" not in page("command-line.md")] == []


def test_every_setting_is_documented():
    assert [name for name in describe_settings() if f"`{name}`" not in page("settings.md")] == []


def test_every_public_call_is_documented():
    names = [name for name in [*vars(peerwell.Community), *peerwell.__all__] if name[0] != "_"]
    assert [name for name in names if not re.search(rf"\b{name}\b", page("python-api.md"))] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [path.name for path in PAGES[1:] if f"docs/{path.name}" not in readme] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_examples_run(path, tmp_path, monkeypatch):
    text = path.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (path.parent / link).exists()] == []
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
