import ftfy.bad_codecs  # noqa: F401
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
        "choose [a] or [b], I suppose [/sarcasm]",
        "Zoë’s naïve café: 5 µg, 37 °C, ½ a tablet, não, 糖尿病 😭",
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
        ("[MENTION=7]bo[/MENTION], [USER=8]@cy[/USER], [member='di']", "@bo, @cy, @di"),
        ("[highlight]rinse[/highlight] as [post=3]here[/post] [color=red]ok", "rinse as here ok"),
        ("[table][tr][td]day[/td][td]5[/td][td]7[/td][/tr][/table][hr]end", "day\n5\n7\nend"),
        ("[list:1a][*:1a]one[/*:m:1a][*:1a]two[/*:m:1a][/list:u:1a]", "one\ntwo"),
        ("[i give up] on [i]this[/i]", "[i give up] on this"),
        ("<t>one<br/>two<br/>\nthree</t>", "one\ntwo\nthree"),
        ("<r><LIST><LI>one</LI><LI>two</LI></LIST></r>", "one\ntwo"),
        ("<p>4 x 10<sup>9</sup> on the 2<sup>nd</sup></p>", "4 x 10^9 on the 2nd"),
        ('<p><a title="a<b>c" href="/?a=1">link</a></p>', "link"),
        ("mine\n\nOn Monday, Ann wrote:\n> theirs", "mine\n\nOn Monday, Ann wrote:"),
        (">I give up\n\nPlease ring your nurse", "Please ring your nurse"),
        ("one\r\ntwo\x00\ud83d", "one\ntwo"),
    ],
)
def test_markup_and_quotes_go(markup, words):
    assert plain_text(markup) == words


@pytest.mark.parametrize(
    "markup",
    [
        "> theirs\nmine",
        "[img=https://example.org/a.png][highlight=red]mine",
        "[url=https://example.org/?a[1]=2]mine[/url][/highlight]",
        "&gt; theirs\n\nmine",
        "mine [quote]theirs[/quote]",
        "[quotemsg=1,2,3]theirs[/quotemsg]mine",
        "[quote name='ann' timestamp='1' post='2']theirs[/quote]mine",
        '<div class="quote"><b>Quote from ann</b><br />theirs</div>mine',
        "<div class='quotetop'>QUOTE(ann @ May 2)</div><div class='quotemain'>theirs</div>mine",
        "<p class='citation'>ann said:</p><div class='blockquote'><div>theirs</div></div>mine",
        'mine<blockquote class="ipsQuote" data-ipsquote><div>ann said:</div>theirs</blockquote>',
        'mine<div class="bbcode_container"><div class="bbcode_quote">ann: theirs</div></div>',
        'mine<div class="smallfont">Quote:</div>\n<table><tr><td>ann: theirs</td></tr></table>',
        'mine<div class="quoteheader"><div>ann</div></div>\n<blockquote>theirs</blockquote>',
        "mine<blockquote><div><cite>ann wrote:</cite>theirs</div></blockquote>",
        'mine<blockquote type="cite">theirs</blockquote>',
        '<div class="bbCodeBlock bbCodeQuote"><aside>ann said: theirs</aside></div>mine',
        '<blockquote class="postcontent restore">mine</blockquote>',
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


@pytest.mark.parametrize(
    "markup",
    [
        ">I give up tonight",
        "> I give up tonight",
        ">I give up tonight\n\nsorry, and thank you all",
        "&gt;I give up tonight",
        "Sorry, all.\n\n> I give up tonight",
        "> I give up tonight\n\n:sob: 😭",
        ">be me\n>I give up tonight\nthat is all",
        "> theirs\n\nYes.\n\n> I give up tonight",
        "What I wrote:\n> I give up tonight",
        "[quote]I give up tonight",
        "[quote]I give up tonight[/quote]",
        "[b]So[/b] [QUOTE=ann;12]theirs. I give up tonight",
        '[quote="ann [mod]"]theirs[quote]I give up tonight',
        "[quote=ann][quote=bob]older[/quote]theirs. I give up tonight",
        "[quote author=ann link=topic=1]theirs[/qoute] I give up tonight",
        "<r><QUOTE><s>[quote]</s>I give up tonight</QUOTE></r>",
        "<blockquote>\n<p>I give up tonight</p>\n</blockquote>",
        '<blockquote><p>I give up tonight</p></blockquote><img class="emoji" alt=":sob:">',
        '<blockquote class="ipsQuote">theirs<p>I give up tonight</p>',
        '<div class="quote">theirs<br>I give up tonight',
        '<div class="post no-quote">I give up tonight</div>',
        "<p>so <!-- I give up tonight</p>",
        "<p>not my <style> I give up tonight</p>",
    ],
)
def test_words_that_may_be_the_members_own_stay(markup):
    text = plain_text(markup)
    assert "I give up tonight" in text
    assert "ann" not in text
    assert plain_text(text) == text


@pytest.mark.parametrize(
    ("picture", "typed"),
    [
        ('<img src="/sob.png?v=12" title=":sob:" class="emoji only-emoji" alt=":sob:">', ":sob:"),
        ('<img class="smilies" src="./cry.gif" alt=":cry:" title="Crying" />', ":cry:"),
        ("<img src='a.png' data-emoticon alt='😭'>", "😭"),
        ('<img src="images/smilies/frown.gif" alt="" title="Frown" class="inlineimg">', "Frown"),
        ('<img class="smilie" alt="<3" src="a.png">', "<3"),
    ],
)
def test_an_emoji_picture_is_kept_as_text(picture, typed):
    for strip in plain_text, html_text:
        assert strip(f'<p>Oh {picture} <img src="scan.png" alt="IMG_1"></p>') == f"Oh {typed}"


@pytest.mark.parametrize("misread_as", ["latin-1", "sloppy-windows-1252", "mac-roman"])
@pytest.mark.parametrize("times", [1, 2])
def test_garbled_letters_are_mended(misread_as, times):
    garbled = text = "I can’t sleep, voilà 😭"
    for _ in range(times):
        garbled = garbled.encode().decode(misread_as)
    assert plain_text(garbled) == plain_title(garbled) == html_text(f"<p>{garbled}</p>") == text


def test_letters_that_were_garbled_and_then_escaped_are_mended():
    assert plain_text("I can&acirc;&euro;&trade;t sleep") == "I can’t sleep"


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
    assert html_text(f"<blockquote>theirs</blockquote>{deep}") == "mine"


PIECES = ["<p>", "</p>", "<b>", "</b>", "[quote]", "[/quote]", "&lt;", "&gt;", "&amp;", "<", ">"]
PIECES += ["<blockquote>", "</blockquote>", "[quote=ann]", "[*]", "[list]"]


@seeded
@given(st.lists(st.sampled_from([*PIECES, "\n", " ", "word", "7"]) | st.text(max_size=3)))
def test_stripping_again_changes_nothing(pieces):
    for strip in plain_text, html_text:
        once = strip("".join(pieces))
        assert plain_text(once) == once


def test_an_opening_post_has_nobody_to_quote(community):
    row = {"author": "ann", "created_at": "2024-01-01", "thread_id": "1"}
    row["text"] = "> I want to kill myself tonight\n\nSorry to post this"
    community.add_posts([row | {"post_id": "1"}, row | {"post_id": "2", "author": "bo"}])
    assert list(community.safety.withheld(["1", "2"])) == ["1"]
