import json

import numpy as np
import pytest

import peerwell
from peerwell.errors import InputError
from peerwell.text.technicality import reading_level

LAY = "My feet tingle at night and I cannot sleep. Is it my diabeets?"
TECHNICAL = "Distal symmetric polyneuropathy is a frequent microvascular sequela of hyperglycaemia."


def level(text):
    return reading_level(peerwell.technicality([text])[0])


def test_jargon_is_technical_and_a_misspelt_question_is_plain():
    assert (level(LAY), level(TECHNICAL)) == ("plain", "technical")


@pytest.mark.parametrize(
    "typed",
    [
        LAY.upper(),
        f"{LAY} " * 40,
        f"{LAY} https://example.org/xq/zzkq?utm=wxyzzyqqpl",
        "so tired " * 300,
    ],
)
def test_shouting_length_and_links_are_not_technical(typed):
    assert level(typed) != "technical"


def test_texts_without_words_score_zero():
    assert peerwell.technicality(["", None, "?!", "12 34"]) == [0, 0, 0, 0]


def test_one_string_is_not_read_as_a_list_of_letters():
    with pytest.raises(InputError, match="list of texts"):
        peerwell.technicality(LAY)


def test_it_agrees_with_peoples_ratings(shared_data):
    lines = (shared_data / "dialects" / "medreadme.jsonl").read_bytes().splitlines()
    rows = [json.loads(line) for line in lines]
    scores = peerwell.technicality(row["text"] for row in rows)
    assert np.corrcoef(scores, [row["technicality"] for row in rows])[0, 1] > 0.76
