"""Our own parsers give a result or an InputError for anything, and never crash."""

import io
import json
from contextlib import suppress
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peerwell.errors import InputError
from peerwell.records import Post, Record
from peerwell.sources import ReadOptions
from peerwell.sources.files.xml_rows import xml_rows
from peerwell.sources.social import LINE_FORMATS
from peerwell.sources.table.times import with_times
from peerwell.text.markup import html_text, plain_text

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def soup(pieces):
    return st.lists(st.sampled_from(pieces.split("~")), max_size=14).map("".join)


@seeded
@given(soup("2024~03~31~1~99999999999~-~/~.~:~,~ ~T~Z~+~e~PM~March~GMT~CET~年~٣~²~(~)~nan~\0"))
def test_times(written):
    with suppress(InputError):
        [(_, row)] = with_times([(1, {"at": written})], ("at",), ReadOptions(timezone="Asia/Tokyo"))
        assert row["at"] is None or not row["at"].utcoffset()


@seeded
@given(soup("<p>~</p>~<b~>~<!--~-->~<svg/>~<blockquote>~[quote]~[/quote]~&lt;~&#0;~\0~\ud800~\n~a"))
def test_markup(text):
    for strip in plain_text, html_text:
        for padding in "", "<br>" * 501:
            assert strip(padding + text).replace("\n", "").isprintable()


ELEMENTS = [
    "<p>{}</p>", "<div>{}</div>", "<b>{}</b>", '<a title="a>b">{}</a>', "{}<br>", "{}<!-- x -->",
    "<blockquote>{}</blockquote>", '<aside class="quote no-group">{}</aside>', "{} &amp; {}",
    '<div class="poll-info">{}</div>', '<div class="quoted">{}</div>',
]  # fmt: skip


@seeded
@given(st.lists(st.lists(st.sampled_from(ELEMENTS), max_size=4), max_size=3))
def test_long_markup_gives_the_words_that_short_markup_does(parts):
    markup = ""
    for elements in parts:
        inner = "word"
        for element in elements:
            inner = element.replace("{}", f" {inner} ")
        markup += f"<section>{inner}</section>"
    assert html_text("<br>" * 501 + markup).split() == html_text(markup).split()


def rows_of(content):
    return [row for _, row in xml_rows(io.BufferedReader(io.BytesIO(content)), "utf-8")]


@seeded
@given(soup('<a>~</a>~<row B="~"/>~&#x0E;~&#xFFFFFFFF;~&#55296;~&~&x;~<![CDATA[~<?x~\n~\x01~é'))
def test_xml_rows(text):
    with suppress(InputError):
        assert all(set(row) == {"B"} for row in rows_of(f"<posts>{text}</posts>".encode()))


@seeded
@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])), max_size=3))
def test_xml_rows_survive_a_round_trip(bodies):
    rows = "\n".join(f"<row B={quoteattr(body)}/>" for body in bodies)
    assert rows_of(f"<posts>{rows}</posts>".encode()) == [{"B": body} for body in bodies]


WHEN = "2023-11-14T22:13:20Z"
LINES = {
    "reddit": {"id": "z", "link_id": "t3_y", "parent_id": 35, "author": "ann", "subreddit": "a",
               "body": "mine", "created_utc": 1700000000},
    "twitter-v1": {"id_str": "1", "user": {"id_str": "7"}, "text": "mine",
                   "created_at": "Tue Nov 14 22:13:20 +0000 2023"},
    "twitter-v2": {"id": "1", "author_id": "7", "edit_history_tweet_ids": ["1"],
                   "created_at": WHEN, "text": "mine"},
    "bluesky": {"did": "did:plc:a", "time_us": 1700000000000000, "kind": "commit",
                "commit": {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "k",
                           "record": {"text": "mine", "createdAt": WHEN}}},
    "mastodon": {"id": "1", "created_at": WHEN, "visibility": "public", "content": "<p>mine</p>",
                 "account": {"acct": "ann", "url": "https://example.org/@ann"}},
    "convokit": {"id": "a", "conversation_id": "a", "speaker": "ann", "text": "mine",
                 "timestamp": 1700000000},
}  # fmt: skip


@pytest.mark.parametrize("name", LINES)
def test_social_lines(name):
    parse, line = LINE_FORMATS[name].parse, json.dumps(LINES[name]).encode()
    assert any(isinstance(record, Post) for record in parse(line))
    for place in range(len(line)):
        for noise in b"", b"\xff", b"9" * 30, b"e999", b"-", b"\\ud800", b"[" * 2000:
            damaged = line[:place] + noise + line[place + 1 :]
            assert all(isinstance(record, Record) for record in parse(damaged))
