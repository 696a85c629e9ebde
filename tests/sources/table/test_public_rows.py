import pytest

from peerwell.labelling.tables import read_answers, read_candidates
from peerwell.mentions.corpus import read_corpus
from peerwell.safety.screen_files import read_labels
from peerwell.sources import ReadOptions

TABLE = """id,thread_id,parent_id,text,label,private,recipient,channel
1,7,2,a reply listed before its private thread,1,0,,
2,7,0,a private opener,1,1,,
3,8,0,public opener,1,0,,
4,8,3,a whisper,1,1,,
5,8,3,public reply,0,0,,
6,,,a message,1,0,bob,
9,,,another message,1,0,,pm
10,,9,an answer to it,1,0,,
11,,10,and its answer,1,0,,
12,,,[deleted],1,0,,
"""
READERS = {
    "items": lambda path: [each.text for each in read_candidates(path, ReadOptions())[0]],
    "mentions": lambda path: [each.text for each in read_corpus(path).examples],
    "screens": lambda path: [text for text, _ in read_labels(path, ReadOptions())],
}


@pytest.mark.parametrize("reader", READERS)
def test_only_public_rows_are_labelled_or_learnt_from(tmp_path, reader):
    (path := tmp_path / "texts.csv").write_text(TABLE)
    assert READERS[reader](path) == ["public opener", "public reply"]


def test_an_answer_may_be_written_as_a_float(tmp_path):
    (path := tmp_path / "answers.csv").write_text("item;labeller;answer\na;x;1.0\nb;x;2,0\nc;x;\n")
    answers, empty = read_answers(path, str, ReadOptions())
    assert ([answer.option for answer in answers], empty) == (["1", "2"], 1)
