"""The manual covers the product, its links lead somewhere, and its examples run."""

import csv
import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import typer.main
from typer.testing import CliRunner

import peerwell
from peerwell.cli.app import app
from peerwell.settings import describe_settings

ROOT = Path(__file__).resolve().parents[1]
INDEX = ROOT / "docs/README.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(INDEX.parent.rglob("*.md"))]
COMMAND = typer.main.get_command(app)


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def prose(path):
    return "".join(path.read_text(encoding="utf-8").split("```")[::2])


def links(path):
    """The file and the anchor of each link that stays within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(path))
    return [((path.parent / file).resolve() if file else path, anchor) for file, anchor in found]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(path):
    return [
        f"{file.name}#{anchor}"
        for file, anchor in links(path)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def commands(group, prefix="peerwell"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"


def command_lines(text):
    """The arguments of each `peerwell …` in a shell block or between backticks."""
    parts = text.split("```")
    code = [line for block in parts[1::2] if block.startswith("sh") for line in block.splitlines()]
    code += re.findall(r"`([^`]+)`", "".join(parts[::2]))
    calls = (re.search(r"(?:^|\| |\$\(|bin/)peerwell\s([^>)]*)", line) for line in code)
    return [shlex.split(call[1].rstrip("\\"), comments=True) for call in calls if call]


def unknown_words(words):
    """The commands and options among these arguments that Peerwell does not have."""
    command, unknown, words = COMMAND, [], iter(words)
    for word in words:
        options = {name: p for p in command.params for name in (*p.opts, *p.secondary_opts)}
        if re.match(r"--?[a-z]", word) and word != "--help":
            option = options.get(word.partition("=")[0])
            if option is None:
                unknown.append(word)
            elif not option.is_flag and "=" not in word:
                next(words, None)
        elif hasattr(command, "commands") and word[0].islower():  # capitals stand for any
            if word not in command.commands:
                return [*unknown, word]
            command = command.commands[word]
    return unknown


def write_table(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def small_forum():
    """Twenty weeks of posts in three groups. The last tells of a crisis."""
    start = datetime(2025, 1, 6, tzinfo=UTC)
    texts = ["My asthma is bad on day {}", "Asthma leaflet {} is out", "I have diabetes, week {}"]
    rows = [
        {
            "post_id": n,
            "thread_id": n // 4,
            "author": n * 7 % 45,
            "created_at": (start + timedelta(hours=10 * n)).isoformat(),
            "group": ["Sleep", "Food", "Work"][n // 4 % 3],
            "text": texts[n % 7 % 3].format(n),
        }
        for n in range(340)
    ]
    rows[-1]["text"] = "I want to kill myself."
    return rows


def answer_items():
    """What two labellers would send back."""
    with Path("items.csv").open(encoding="utf-8-sig", newline="") as file:
        answers = [
            {"item": row["item"], "labeller": name, "answer": answer}
            for row in csv.DictReader(file)
            for answer in ["none" if "leaflet" in row["text"] else "author"]
            for name in ("Ines", "Omar")
        ]
    write_table("answers.csv", answers)


def test_help_lists_every_command_once_and_in_full():
    shown = CliRunner().invoke(app, ["--help"]).output
    assert sorted(re.findall(r"^  (\w+)  +[A-Z]", shown, re.MULTILINE)) == sorted(COMMAND.commands)
    assert "...\n" not in shown.partition("\n")[2]


@pytest.mark.parametrize("path", PAGES, ids=name_of)
def test_commands_and_options_in_the_manual_exist(path):
    lines = command_lines(path.read_text(encoding="utf-8"))
    assert [line for line in lines if unknown_words(line)] == []


def test_a_wrong_command_or_option_would_be_noticed():
    text = "`peerwell -w forum labels\nmake`\n```sh\nKEY=$(peerwell keys add a --scopes b)\n```"
    assert [unknown_words(line) for line in command_lines(text)] == [["--scopes"], ["make"]]


@pytest.mark.parametrize(
    "guide", ["guides/managers.md", "guides/moderators.md", "guides/labelling.md"]
)
def test_a_guides_shell_examples_run(guide, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PEERWELL_WORKSPACE", raising=False)
    write_table("posts.csv", small_forum())
    lines = "".join(re.findall(r"```sh\n(.*?)```", page(guide), re.DOTALL)).splitlines()
    assert lines
    if "moderators" in guide:  # which begins where the managers' guide has set things up
        lines.insert(0, "peerwell import posts.csv")
    for line in lines:
        program, *arguments = shlex.split(line, comments=True)
        if "answers.csv" in arguments:
            answer_items()
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert (program, result.exit_code) == ("peerwell", 0), f"{line}\n{result.output}"


def test_every_command_is_documented():
    names, text = commands(COMMAND), page("reference/command-line.md")
    assert [name for name in names if f"`{name}" not in text] == []


def test_every_setting_is_documented():
    text = page("reference/settings.md")
    assert [name for name in describe_settings() if f"`{name}`" not in text] == []


def test_every_public_call_is_documented():
    text = page("reference/python-api.md")
    names = [name for name in [*dir(peerwell.Community), *peerwell.__all__] if name[0] != "_"]
    assert [name for name in names if not re.search(rf"\b{name}\b", text)] == []


def test_the_index_lists_every_page():
    listed = {INDEX, ROOT / "README.md", *(file for file, _ in links(INDEX))}
    assert [name_of(path) for path in PAGES if path not in listed] == []


def test_links_lead_somewhere():
    assert [(name_of(path), link) for path in PAGES for link in broken_links(path)] == []


def test_a_broken_link_or_anchor_would_be_noticed(tmp_path):
    path = tmp_path / "a.md"
    text = "# It's here\n```sh\n# code\n```\n[a](#its-here) [b](a.md#code) [c](b.md)"
    path.write_text(text, encoding="utf-8")
    assert broken_links(path) == ["a.md#code", "b.md#"]


def test_pages_that_the_source_names_exist():
    files = [*(ROOT / "src").rglob("*.py"), *(ROOT / "training").glob("*.py")]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    named = re.findall(r"\bdocs/[\w/-]+\.md", source)
    assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("path", [it for it in PAGES if it.stem != "researchers"], ids=name_of)
def test_python_examples_run(path, tmp_path, monkeypatch):
    """The researchers' guide needs an archive and labels, which test_study.py gives it."""
    text = path.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
