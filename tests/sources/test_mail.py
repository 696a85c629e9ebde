import base64
import gzip
import hashlib
from datetime import UTC, datetime

import pytest
from exports import waiting, workspace_bytes

import peerwell
from peerwell.errors import InputError
from peerwell.imports import read_export
from peerwell.records import Post
from peerwell.sources import ReadOptions
from peerwell.sources.addresses import without_addresses
from peerwell.sources.mail.own_words import own_words

LIST = "List-Id: Friends <friends.lists.example.org>\nReceived: by zzhost\n"


def mail(number, sender="Ann <zzann@example.org>", subject="Sleep", text="Hello", more=LIST):
    return (
        f"From zzbounce@example.org Mon Mar  4 10:00:00 2024\nFrom: {sender}\n"
        f"Date: Mon, 4 Mar 2024 {10 + number}:00:00 +0100\nSubject: {subject}\n"
        f"Message-ID: <{number}.zzid@example.org>\n{more}\n{text}\n\n"
    )


def answering(*numbers):
    return f"{LIST}References: {' '.join(f'<{it}.zzid@example.org>' for it in numbers)}\n"


def saved(tmp_path, *mails):
    (path := tmp_path / "list.mbox").write_text("".join(mails))
    return path


def posts(path, **options):
    records = read_export(path, ReadOptions(**options or {"all_groups": True}))
    return [it for it in records if isinstance(it, Post)]


def test_a_list_comes_in_threaded_once_and_without_addresses(tmp_path, community):
    bob = "zzbob@example.org"
    path = saved(
        tmp_path,
        mail(1, subject="[Friends] Sleep", text="Write to zzann@example.org\n>From now on"),
        mail(2, bob, "Re: Sleep", "Try socks\n\nAnn wrote:\n> zzquoted", answering(1, 9)),
        mail(3, bob, "A new question", more=answering(1)),
        mail(4, subject="Diet"),
        mail(5, bob, "RE: [Friends] Diet"),
        mail(6, text="zzaway", more=LIST + "Auto-Submitted: auto-replied\n"),
        mail(7, text="zzshy", more=LIST + "X-No-Archive: yes\n"),
    )
    with pytest.raises(InputError, match=r"friends \(id friends.lists.example.org\) with 5 posts"):
        community.ingest(path)
    assert community.ingest(path, all_groups=True).added == 5
    assert waiting(community) == ["A new question"]
    again = community.ingest(path)
    assert (again.added, again.updated, again.unchanged) == (0, 0, 5)
    stored = workspace_bytes(tmp_path)
    assert b"Write to [email]\nFrom now on" in stored
    for marker in b"zzann", b"zzbob", b"zzid", b"zzquoted", b"zzaway", b"zzshy", b"zzhost":
        assert marker not in stored
    assert hashlib.sha256(bob.encode()).hexdigest()[:16].encode() not in stored
    assert posts(path)[0].created_at == datetime(2024, 3, 4, 10, tzinfo=UTC)


def test_each_workspace_gives_a_sender_another_id(tmp_path):
    path, authors = saved(tmp_path, mail(1)), set()
    for name in "ab":
        with peerwell.Community(tmp_path / name) as community:
            community.ingest(path, all_groups=True)
            authors.add(community.vitality.waiting().page.items[0].thread.opening.author)
    assert len(authors) == 2


def test_a_reply_finds_its_thread_from_an_earlier_month(tmp_path, community):
    community.ingest(saved(tmp_path, mail(1)), all_groups=True)
    assert waiting(community) == ["Sleep"]
    community.ingest(saved(tmp_path, mail(2, "b@example.org", "Re: Sleep", more=answering(1))))
    assert waiting(community) == []


def test_a_personal_mailbox_is_not_a_list(tmp_path):
    private = mail(2, text="zzprivate", more="To: me@example.org\nReceived: by host\n")
    sent = mail(3, more="To: doctor@example.org\n")
    for own in private, sent:
        with pytest.raises(InputError, match="never reads personal mail"):
            posts(saved(tmp_path, own))
    path = saved(tmp_path, mail(1), private, sent)
    with pytest.raises(InputError, match=r"--include-group NAME\)"):
        posts(path)
    assert [it.text for it in posts(path, include_groups=("friends",))] == ["Hello"]


def test_mailmans_monthly_archive(tmp_path):
    text = "Ask zzcy at example.org, or look at nhs.uk\nFrom what I hear it helps\n"
    scrubbed = "-------------- next part --------------\nAn HTML attachment was scrubbed..."
    reply = "In-Reply-To: <1.zzid@example.org>\n"
    content = mail(1, "zzann at example.org (Ann)", "[Pals] Sleep", text + scrubbed, "")
    content += mail(2, "zzbob at example.org (zzbob at example.org)", "[Pals] Sleep", more=reply)
    (path := tmp_path / "2024-March.txt.gz").write_bytes(gzip.compress(content.encode()))
    first, second = posts(path)
    assert first.text == "Ask [email], or look at nhs.uk\nFrom what I hear it helps"
    assert (first.author_name, first.title, first.groups) == ("Ann", "Sleep", ("pals",))
    assert second.parent_id == first.id
    assert "zz" not in repr([first, second])


def test_senders_behind_the_lists_address_are_told_apart(tmp_path):
    ann = mail(2, "Ann via Friends <f@example.org>", more=LIST + "Cc: Ann <zzann@example.org>\n")
    found = posts(saved(tmp_path, mail(1), ann, mail(3, "Bob via Friends <f@example.org>")))
    assert [it.author_name for it in found] == ["Ann", "Ann", "Bob"]
    assert found[0].author == found[1].author != found[2].author


def test_encoded_html_with_an_attachment(tmp_path):
    page = (
        "<html><head><title>zz</title></head><p>Café\nhelps</p><div class='gmail_signature'>zz"
        "</div><blockquote>zz</blockquote></html>"
    )
    parts = (
        '--b\nContent-Type: text/plain\nContent-Disposition: attachment; filename="a"\n\nzz\n'
        "--b\nContent-Type: text/html; charset=cp1252\nContent-Transfer-Encoding: base64\n\n"
        f"{base64.b64encode(page.encode('cp1252')).decode()}\n"
        "--b\nContent-Type: text/plain\n\nzzfooter\n--b--"
    )
    kind = LIST + 'Content-Type: multipart/mixed; boundary="b"\n'
    sender, subject = "=?utf-8?q?Zo=C3=AB?= <z@example.org>", "=?utf-8?q?Th?=\n =?utf-8?q?=C3=A9?="
    [post] = posts(saved(tmp_path, mail(1, sender, subject, parts, kind)))
    assert (post.author_name, post.title, post.text) == ("Zoë", "Thé", "Café helps")


@pytest.mark.parametrize(
    "rest",
    [
        "On Mon, 4 Mar 2024 at 10:00, Ann <\na@example.org> wrote:\n\n> zz\n> zz",
        "On Mon, 4 Mar 2024 at 10:00, Ann wrote:\n\nzz",
        "Am 04.03.2024 um 10:00 schrieb Ann:\n> zz",
        "-----Original Message-----\nFrom: Ann\n\nzz",
        "________________________________\nFrom: Ann\nSent: Monday\n\nzz",
        "-- \nAnn, 01632 960000.",
        "--\nAnn\n01632 960000",
        "Sent from my iPhone",
        "_" * 47 + "\nFriends mailing list\nfriends@example.org",
        "-- \nYou received this message because you are subscribed to the Google Groups",
    ],
)
def test_what_follows_the_senders_words_goes(rest):
    assert own_words(f"Mine.\n\n{rest}\n", False) == "Mine."


@pytest.mark.parametrize(
    "text",
    [
        "My sugar is\n> 200 most days",
        "Hello\n--\nI want to kill myself.",
        "On 3/4/2024 my doctor wrote:\nstop the tablets. I want to kill myself.",
        "Hello.\nOn 3/4/2024 my doctor wrote:\nstop the tablets. I want to kill myself.",
        "To unsubscribe from this world is all I want.",
    ],
)
def test_the_senders_own_words_stay(text):
    assert own_words(text, False) == text


def test_answers_between_quotations_stay():
    text = "On 4 March 2024, Ann wrote:\n> zz\nYes.\n> zz\nNo."
    assert own_words(text, False).split() == ["Yes.", "No."]


def test_addresses_in_any_spelling():
    text = "o'zz@a.org zz%40a.org zz [at] a.org zz at gmail.com, a leaflet at nhs.uk, 5mg@8.30"
    assert without_addresses(text) == "[email] " * 3 + "[email], a leaflet at nhs.uk, 5mg@8.30"
