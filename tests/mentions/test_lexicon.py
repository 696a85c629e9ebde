import json

import pytest
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.mentions.lexicon import Lexicon, Match

NAMED_BY_THE_PAPER = (
    "allergies, Alzheimer's, anemia, arthritis, asthma, bronchitis, cancer, depression, diabetes, "
    "Down syndrome, heart attack, hypertension, insomnia, kidney stones, leukemia, lymphoma, "
    "malaria, migraine, miscarriage, obesity, Parkinson's, pneumonia, schizophrenia, smallpox, "
    "stroke, thyroid, ulcers"
)


def issues(text):
    return [match.issue for match in Lexicon.shipped().find(text)]


def test_the_papers_issues_are_found_under_their_own_names():
    assert issues(NAMED_BY_THE_PAPER) == NAMED_BY_THE_PAPER.lower().split(", ")
    assert len(Lexicon.shipped().issues) >= 60


def test_every_term_finds_its_issue():
    for term in Lexicon.shipped().terms:
        assert issues(f"so, {term.text}!") == ([term.issue] if term.issue else []), term


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ALZHEIMER’S and a migrane", ["alzheimer's", "migraine"]),
        ("high  blood-\npressure #asthma", ["hypertension", "asthma"]),
        ("hay fever, then stomach flu", ["allergies", "gastroenteritis"]),
        ("Dad has MS, she had ALS or AIDS", ["multiple sclerosis", "als", "hiv"]),
        ("a fluent backstroke, @cancer_news", []),
        ("Ms Lee aids us, als immer, with MS Word, HEARING AIDS and the Boston PD", []),
    ],
)
def test_matching(text, expected):
    assert issues(text) == expected


def test_offsets_are_those_of_the_original_text():
    assert Lexicon.shipped().find("İİ Gout") == [Match("gout", "gout", 3, 7)]


@pytest.mark.parametrize(
    "content",
    ["", "[a", "[a]", "[a]\nterms = 'x'", "[a]\nterm = ['x']", "[a]\nterms = [' ']",
     "[a]\nterms = ['x']\n[b]\nterms = ['X']"],
)  # fmt: skip
def test_a_bad_file_is_explained(tmp_path, content):
    (tmp_path / "own.toml").write_text(content)
    with pytest.raises(InputError, match="not a lexicon"):
        Lexicon.load(tmp_path / "own.toml")


def test_the_printed_lexicon_can_be_edited(tmp_path):
    own, run = tmp_path / "own.toml", CliRunner().invoke
    own.write_text(run(app, ["mentions", "lexicon", "--toml"]).stdout + "[pots]\nexact = ['POTS']")
    listed = json.loads(run(app, ["mentions", "lexicon", "--lexicon", str(own), "--json"]).stdout)
    assert list(listed) == [*Lexicon.shipped().issues, "pots"]
    assert Lexicon.load(own).fingerprint != Lexicon.shipped().fingerprint
