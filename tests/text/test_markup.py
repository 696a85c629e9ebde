import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peerwell.text.markup import html_text, plain_text, plain_title

seeded = settings(derandomize=True, database=None, deadline=None)


@pytest.mark.parametrize(
    "text",
    [
        "a1c <7 and >5",
        "x <b and y >a",
        "I <3 you all >.<",
        ">5 mmol is high\n> 200 is worse",
        "dose[i] and [sic]",
        "rest, she said [quote from my nurse] and I did",
        "write to <ann@example.org>",
        "https://example.org/?a=1&copy=2",
        "two  spaces\n\nand a gap",
        "*stars* and_underscores_",
    ],
)
def test_plain_text_is_unharmed(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("<p>One</p><p>T<b>w</b>o<br>three</p>", "One\nTwo\nthree"),
        ("<p>a1c <7 and >5, dose <usual or x<y</p>", "a1c <7 and >5, dose <usual or x<y"),
        ("<blockquote>theirs<blockquote>x</blockquote>too</blockquote>mine", "mine"),
        ("<script>alert(1)</script><!-- note -->safe", "safe"),
        ("&lt;p&gt;escaped &amp;amp; twice&lt;/p&gt;", "escaped & twice"),
        ('[quote="ann":1a]theirs [quote]x[/quote] too[/quote:1a]mine', "mine"),
        ("[B]bold[/B] [url=https://example.org]link[/url] [img]a.png[/img]", "bold link"),
        ("[list][*]one[*]two[/list]", "one\ntwo"),
        ("> theirs\n>\n>> older\nmine", "mine"),
        ("one\r\ntwo\x00\ud83d", "one\ntwo"),
    ],
)
def test_markup_and_quotes_go(markup, words):
    assert plain_text(markup) == words


@pytest.mark.parametrize(
    "markup",
    [
        'mine [quote="ann"]theirs',
        "mine [quote=ann]theirs, cut short[/quote",
        "[b]mine[/b] [QUOTE]theirs",
        "mine [quote=ann][quote=bob]older[/quote]theirs",
        "mine [quote author=ann link=topic=1]theirs",
        "<p>mine</p><p>[quote=ann]theirs</p>",
        '[quote="ann [mod]":1a]theirs[/quote:1a]mine',
        "[quote=[UK]ann;12]theirs[/quote]mine",
        "[quote=&quot;ann :[&quot;]theirs[/quote]mine",
        "&#91;quote=ann]theirs&#91;/quote]mine",
        "[quote=ann]theirs [img]a.png[/quote]mine[img]b.png[/img]",
        "[quote=ann]theirs[/img] too[/quote]mine",
        '<r><QUOTE author="ann" post_id="1"><s>[quote=ann post_id=1]</s>theirs<br/>\n'
        "<e>[/quote]</e></QUOTE><B><s>[b]</s>mine<e>[/b]</e></B></r>",
        '<QUOTE author="ann">theirs</QUOTE>mine',
        "<t>mine</t>",
        '<div class="quotetitle">ann wrote:</div><div class="quotecontent">theirs</div>mine',
        '<div class="quotetitle">ann wrote:</div>mine' + "<p></p>" * 500,
    ],
)
def test_no_quotation_leaves_its_words_or_its_author(markup):
    assert plain_text(markup) == "mine"


def test_a_title_may_be_labelled_as_a_quote():
    assert plain_title("[Quote] One day at a time") == "[Quote] One day at a time"


def test_what_discourse_adds_is_not_the_members_words():
    cooked = (
        '<aside class="quote" data-post="1"><div class="title">ann:</div>'
        "<blockquote><p>I have lupus</p></blockquote></aside><p>So sorry</p>"
        '<aside class="onebox"><h3>A linked page</h3></aside>'
        '<div class="lightbox-wrapper"><a><img src="a"><div class="meta">scan 80 KB</div></a></div>'
    )
    assert html_text(cooked) == "So sorry"


def test_a_title_is_one_line():
    assert plain_title(" <b>Q&amp;A</b>\n for  a1c <7 ") == "Q&A for a1c <7"


def test_deep_nesting_keeps_the_words_and_drops_the_quote():
    deep = "<div>" * 5000 + "mine" + "</div>" * 5000
    assert html_text(f"{deep}<blockquote>theirs</blockquote>") == "mine"


PIECES = ["<p>", "</p>", "<b>", "</b>", "[quote]", "[/quote]", "&lt;", "&gt;", "&amp;", "<", ">"]


@seeded
@given(st.lists(st.sampled_from([*PIECES, "\n", " ", "word", "7"]) | st.text(max_size=3)))
def test_stripping_again_changes_nothing(pieces):
    for strip in plain_text, html_text:
        once = strip("".join(pieces))
        assert plain_text(once) == once
