"""What other members' posts hold of someone who is erased."""

import pytest
from builders import post, workspace_holds, write_jsonl

import peerwell

TITLE = "Quokka pain after running"
SAID = "My wombat hurts every time that I climb the stairs at home"
BLANKED = {
    "Thanks @zelda, and @ZELDA's tip.": "Thanks [erased], and [erased]'s tip.",
    "Ask u/zelda or @Zelda Marigold.": "Ask [erased] or [erased].",
    "https://forum.example/u/zelda/summary": "https://forum.example/[erased]/summary",
    "See https://forum.example/t/quokka-pain-after-running/7/2.": (
        "See https://forum.example/t/topic/7/2."
    ),
    "See /t/quokka-pain-after-running": "See /t/topic",
    "See old.example/threads/quokka-pain-after-running.7/": "See old.example/threads/topic/",
    f'See <a href="https://forum.example/t/x/7">{TITLE}</a> too': "See [erased] too",
    "> My wombat hurts": "> [erased]",
    '"my wombat hurts"\nMine too': '"[erased]"\nMine too',
    f"{SAID}.\nPoor you": "[erased]\nPoor you",
}
KEPT = [
    "@zeldas, @zelda_b, @zelda.b and me@zelda.example are others",
    "https://health.example/quokka-pain-after-running and https://forum.example/t/sleep/17",
    "> I climb mountains",
    "the stairs at home",
]


@pytest.fixture
def rows():
    link = "https://forum.example/t/quokka-pain-after-running/7"
    opener = post("7", "41", 0, title=TITLE, text=SAID, url=link, author_name="zelda")
    replies = [post(f"r{n}", "bob", 1 + n, "7", text=it) for n, it in enumerate([*BLANKED, *KEPT])]
    return [opener, *replies]


def replies(community):
    return community.posts()["text"].to_list()


def test_mentions_links_and_quotations_stay_blank(community, rows, tmp_path):
    expected = [text.replace("or [erased].", "or [erased] Marigold.") for text in BLANKED.values()]
    community.add_posts(rows)
    community.erase("41")
    assert replies(community) == expected + KEPT
    export = write_jsonl(tmp_path / "posts.jsonl", rows[1:])  # the forum has deleted their posts
    assert community.ingest(export).updated == 0
    community.close()
    (community.folder / "peerwell.db").unlink()
    with peerwell.Community(community.folder) as fresh:
        fresh.ingest(export)
        assert replies(fresh) == expected + KEPT


def test_no_file_keeps_the_name_or_the_title(community, rows):
    community.add_posts([*rows[: -len(KEPT)], post("t", "ann", 50, title="For @zelda", text="Hi")])
    community.search("zelda")
    community.erase("41")
    community.add_posts([post("late", "ann", 60, text="Where is @zelda now?")])
    assert not any(workspace_holds(community, word) for word in ("zelda", "quokka", "wombat"))
    assert [hit.id for hit in community.search("tip")] == ["r0"]


def test_a_name_of_several_words_and_one_that_is_learnt_later(community):
    community.erase("41", in_advance=True)
    theirs = post("1", "41", 0, text="Hello", author_name="Zelda Marigold")
    community.add_posts([theirs, post("2", "bob", 1, text="Thanks @Zelda Marigold for that")])
    assert replies(community) == ["Thanks [erased] for that"]


def test_a_common_phrase_and_a_crisis_keep_their_words(community):
    texts = ["Pain at night is normal", "Pain at night again", "I want to kill myself"]
    community.add_posts([
        post("1", "ann", 0, text=texts[0]),
        post("2", "zelda", 1, title="Pain at night", text="Help"),
        post("3", "zelda", 2, title=texts[2], text="Help"),
        post("4", "bob", 3, text=texts[1]),
        post("5", "bob", 4, text=texts[2]),
    ])  # fmt: skip
    community.erase("zelda")
    assert replies(community) == texts
