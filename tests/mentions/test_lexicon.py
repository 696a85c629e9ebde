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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Long-COVID, long haul covid, #LongCovid, post-COVID syndrome", ["long covid"] * 4),
        ("covid, then long covid", ["covid", "long covid"]),
        ("Ozempic's price, Mounjaro and a GLP-1", ["glp-1 drugs"] * 3),
        ("insulin resistance, an insulin pump and Lantus", ["insulin"]),
        ("opioid dependence", ["addiction"]),
    ],
)
def test_long_covid_and_drugs_are_issues_of_their_own(text, expected):
    assert issues(text) == expected


def test_any_concept_can_be_an_issue():
    lexicon = Lexicon.of(["POTS", "Wegovy", "glp-1 drugs", "covid", "fever", "Addison's disease"])
    text = "POTS, pots, Ozempic, Zepbound, long term covid, hay fever, gout, Addison's disease"
    found = [match.issue for match in lexicon.find(text)]
    assert found == ["pots", "wegovy", "glp-1 drugs", "addison's disease"]
    assert lexicon.drugs == {"wegovy", "glp-1 drugs"}


def test_a_file_can_name_concepts(tmp_path):
    own = tmp_path / "own.toml"
    own.write_text("[acute]\nconcepts = ['COVID-19']\n[new]\nterms = ['zorbix']\ndrug = true")
    lexicon = Lexicon.load(own)
    assert [match.issue for match in lexicon.find("long covid, covid, zorbix")] == ["acute", "new"]
    assert lexicon.drugs == {"new"}


@pytest.mark.parametrize("names", ["gout", [], ["zorbix"], ["ozempic", "wegovy"]])
def test_issues_that_cannot_be_followed_are_refused(names):
    with pytest.raises(InputError, match="issues"):
        Lexicon.of(names)
