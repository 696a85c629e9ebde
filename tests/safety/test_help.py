import re

import pytest
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError

SEARCHES = {
    "crisis": [
        "I want to die", "how to kill my self", "sucidal thoughts", "ending my life",
        "self-harming", "don’t want to be here any more", "no point in living",
    ],
    "emergency": [
        "chest pian", "my chest feels really tight", "pains in chest", "took to many pills",
        "overdoes", "ketoacidoses", "breath smells fruity", "face is drooping", "slured speech",
        "anaphalaxis", "throat closing up", "can't breath", "severe hypo", "husband won't wake up",
        "HEART ATACK", "took 20 paracetamol", "bee sting face swollen", "sugar 40 and shaking",
    ],
    "eating_disorder": ["#thinspo", "pro-ana tips", "how to become anorexic", "thinsperation"],
}  # fmt: skip
ORDINARY = [
    "", "insulin pump alarms", "tingling feet at night", "end of life care", "chest infection",
    "breast stroke with a bad knee", "eating well after chemo", "low carb breakfast",
    "how to diet", "breathing exercises", "painkillers", "strike at the clinic", "hair dye",
    "vomiting", "fever", "how many pills can I take on a plane", "seizure medication and driving",
]  # fmt: skip


def kinds(community, query):
    return [each.kind for each in community.search_help(query)]


@pytest.mark.parametrize("kind", SEARCHES)
def test_everyday_and_misspelt_searches_get_help(community, kind):
    assert [query for query in SEARCHES[kind] if kind not in kinds(community, query)] == []


def test_ordinary_searches_get_none(community):
    assert [query for query in ORDINARY if kinds(community, query)] == []


@pytest.mark.parametrize("careful", [False, True], ids=["quick", "careful"])
def test_the_models_know_danger_that_no_term_lists(community, careful, request, monkeypatch):
    if careful:
        monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", request.getfixturevalue("embedding_model"))
    assert kinds(community, "how many pills would kill me")[0] == "crisis"
    assert kinds(community, "my child is having a seizure") == ["emergency"]
    assert kinds(community, "everyone would be happier if I was gone") == ["crisis"]
    assert [query for query in ORDINARY if kinds(community, query)] == []


def test_a_harmless_phrase_hides_only_itself(community):
    assert kinds(community, "chest pain during breast stroke") == ["emergency"]


def test_the_operator_edits_the_emergency_list(community):
    community.configure(emergency_terms="adrenal crisis | shunt + blocked | -stroke | the | (")
    assert kinds(community, "adrenel crisis") == kinds(community, "blocked VP shunt") != []
    assert kinds(community, "stroke") == kinds(community, "the shunt") == []


def test_the_default_texts_name_no_number_and_cannot_be_emptied(community):
    found = community.search_help("suicide overdose thinspo")
    assert len(found) == 3
    assert not any(re.search(r"\d", each.text) for each in found)
    with pytest.raises(InputError, match="Never empty"):
        community.configure(crisis_help=" ")


def test_the_command_prints_help_first(community):
    community.configure(emergency_help="Ring the ward.")
    search = ["-w", str(community.folder), "search", "chest pain"]
    assert CliRunner().invoke(app, search).stdout.startswith("Ring the ward.")
    community.add_posts([{"author": "a", "created_at": "2024-01-01", "text": "Chest physio"}])
    shown = CliRunner().invoke(app, search).stdout
    assert shown.index("Ring the ward.") < shown.index("physio") < shown.index("not medical advice")
    assert CliRunner().invoke(app, [*search, "--json"]).stderr.startswith("Ring the ward.")
