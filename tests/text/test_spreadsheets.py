import csv
import io

import pytest

from peerwell.text.spreadsheets import csv_text


def read_back(*cells):
    return list(csv.reader(io.StringIO(csv_text(["a"], [cells]), newline="")))[1]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@user", " =1", "\t1", "\r=1", "\uff1d1"])
def test_text_that_could_be_a_formula_is_marked(text):
    assert read_back(text) == [f"'{text}"]


def test_other_cells_are_kept():
    assert read_back(-1.5, None, 'a "b",\nc=1') == ["-1.5", "", 'a "b",\nc=1']
    assert '"a;=1"' in csv_text(["a"], [["a;=1"]])
