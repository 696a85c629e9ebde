import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mentions.test_scan import comment, lines

from peerwell.mentions.lexicon import Lexicon, Term
from peerwell.mentions.scan.prefilter import Prefilter
from peerwell.sources.social import LINE_FORMATS

OWN_TERMS = (Term("a", "sjögren's"), Term("b", "a&e visit"), Term("c", "me/cfs"))
TERMS = [term.text for term in Lexicon.shipped().terms + OWN_TERMS if term.issue]
JOINS = ["", " ", "\n", "\t", "\u00a0", "-", "\u2011", "&nbsp;", "&#32;", "\n> quote\n", "\x01",
         "\n&gt; quote\n", "<b></b>", "[i][/i]", "\ufeff", "&lt;br&gt;", "“", "\r\n"]  # fmt: skip


@settings(max_examples=400, deadline=None)
@given(st.sampled_from(TERMS), st.lists(st.sampled_from(JOINS), min_size=4, max_size=4), st.data())
def test_the_prefilter_loses_no_match(term, joins, data):
    cut = data.draw(st.integers(0, len(term)))
    text = term[:cut] + data.draw(st.sampled_from(["", joins[0]])) + term[cut:]
    text = joins[1] + text.replace(" ", joins[2]).replace("'", "’") + joins[3]
    line = json.dumps(comment(1, text), ensure_ascii=data.draw(st.booleans()))
    line = line.replace(*data.draw(st.sampled_from([("/", "\\/"), ("<", "\\u003c"), ("", "")])))
    (post,) = LINE_FORMATS["reddit"].parse(line.encode())
    terms = Lexicon.shipped().terms + OWN_TERMS
    kept, _ = Prefilter(terms).sift(lines(line.encode()))
    assert kept or not (Lexicon.shipped().find(post.text) or Lexicon(OWN_TERMS).find(post.text))


def test_the_prefilter_passes_over_ordinary_lines():
    escaped = json.dumps(comment(2, "my flu")).replace("flu", "fl\\u0075").encode()
    block = lines(comment(1, "I have a heart.\n“So” & it’s fluent"), escaped)
    assert Prefilter(Lexicon.shipped().terms).sift(block) == ([escaped], 1)


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": "), (" , ", " : "), (",", ":  ")])
@pytest.mark.parametrize(
    "change",
    [{"body": body} for body in ("[deleted]", "[ Removed by Reddit ]", "\n[removed]", " [deleted]")]
    + [{"body": "\\[removed\\]"}, {"edited": 1_800_000_000}, {"edited": "1800000000"}]
    + [{"removed_by_category": "moderator"}, {"subreddit_type": "private"}]
    + [{"_meta": {"was_deleted_later": True}}, {"body": "my ast\x7fhma"}],
)
def test_the_prefilter_passes_each_sign_of_change_however_it_is_spaced(change, separators):
    plain = json.dumps(comment(1, "Nice day") | {"edited": False}).encode()
    line = json.dumps(comment(2, "Nice day") | change, separators=separators, ensure_ascii=False)
    block = lines(plain, line.encode())
    assert Prefilter(Lexicon.shipped().terms).sift(block) == ([line.encode()], 1)
