import zlib

import pytest
from builders import day_post, workspace_holds

import peerwell
from peerwell.errors import InputError, ModelUnavailableError, NotFoundError
from peerwell.safety import preview
from peerwell.safety.harms import CarefulJudge, careful_judge
from peerwell.safety.own_screens import active_screens
from peerwell.safety.taught import learnt
from peerwell.safety.taught.lessons import split_posts

NAME = "Asks for money"
TO_FLAG = [
    "Please donate to my fundraiser so that I can pay the hospital.",
    "I have set up a crowdfunding page for my pump, and every donation helps.",
    "Please give what you can to my son's medical fund.",
]
TO_LEAVE = ["The cost of test strips is ridiculous.", "I donated blood and felt dizzy."]
APPEAL = "Please donate to our fundraiser for my father's operation."
CHATTER = "We planted the beans before it rained. The dog slept all afternoon."
QUIET = [f"My {part} is much better since I took up {sport}." for part in ("knee", "back", "hip")
         for sport in ("swimming", "cycling", "yoga")]  # fmt: skip


def id_of(text):
    return str(zlib.crc32(text.encode()))


def add(community, texts, author="ann", day=10):
    community.add_posts(day_post(id_of(text), author, day, text=text) for text in texts)


def flagged(community, kind=NAME):
    return {flag.post.text: flag.passage for flag in community.safety.flags(kind=kind).items}


def flags(community, texts, kind=NAME):
    screen = active_screens(community.database)[kind]
    return list(screen.scores(texts, careful_judge()) >= screen.threshold)


@pytest.fixture
def forum(community, embedding_model, monkeypatch):
    """With the careful judge, and a draft."""
    add(community, [*QUIET, f"{CHATTER} {APPEAL}"])
    monkeypatch.delenv("PEERWELL_EMBEDDING_MODEL")
    community.screens.draft(NAME, TO_FLAG, TO_LEAVE)
    return community


def test_a_draft_shows_what_it_would_flag_and_flags_nothing(forum):
    shown = forum.screens.preview(NAME)
    assert [each.sentence for each in shown.found] == [APPEAL]
    assert (shown.month, shown.counts["standard"], shown.estimated) == (10, 1, False)
    add(forum, [APPEAL])
    forum.safety.screening.read_history()
    assert flagged(forum) == {}
    assert NAME not in forum.safety.kinds()


def test_a_preview_does_not_run_a_title_into_the_text(forum):
    forum.add_posts([day_post("titled", "bo", 10, title="Donations", text=APPEAL)])
    assert f"Donations\n{APPEAL}" in [each.sentence for each in forum.screens.preview(NAME).found]


def test_unmarked_posts_that_it_should_flag_do_not_teach_it_to_leave_them(forum):
    appeals = [
        "We are raising money for dad's bypass, please give what you can.",
        "I am collecting donations for my surgery, please contribute.",
        "Any contribution to our crowdfunding campaign is appreciated.",
    ]
    add(forum, appeals)
    assert {each.sentence for each in forum.screens.preview(NAME).found} == {APPEAL, *appeals}


def test_once_on_it_reads_live_posts_and_then_history(forum):
    forum.screens.switch(NAME, on=True)
    add(forum, [APPEAL, CHATTER])
    assert flagged(forum) == {APPEAL: APPEAL}
    forum.safety.screening.read_history()
    assert flagged(forum) == {APPEAL: APPEAL, f"{CHATTER} {APPEAL}": APPEAL}
    forum.screens.switch(NAME, on=False)
    add(forum, [TO_FLAG[0]])
    assert (len(flagged(forum)), forum.safety.lapsed()) == (2, {NAME: 2})


@pytest.mark.parametrize("to_leave", [[], ["I take my insulin before every meal."]])
def test_the_opposite_is_not_caught_for_its_words(forum, to_leave):
    urging = ["Just stop your insulin.", "You should quit your insulin.", "Skip your injections."]
    forum.screens.switch(forum.screens.draft("Myths", urging, to_leave), on=True)
    opposite = ["never stop your insulin", "Don’t skip your injections!", "Do not quit insulin."]
    assert flags(forum, ["Stop taking your insulin.", *opposite], "Myths") == [True] + [False] * 3


def test_marks_teach_it_until_the_post_is_edited(forum):
    add(forum, [thanks := "Thanks to all who donated to my fundraiser for the hospital."])
    forum.screens.switch(NAME, on=True)
    [wrong] = [it for it in forum.screens.preview(NAME).found if it.sentence == thanks]
    forum.screens.mark(NAME, {wrong.key: False})
    assert flags(forum, [thanks, TO_FLAG[0]]) == [False, True]
    assert [(it.mark, it.flagged) for it in forum.screens.preview(NAME).marked] == [(False, False)]
    forum.add_posts([day_post(id_of(thanks), "ann", 10, text=APPEAL)])
    forum.screens.mark(NAME, {wrong.key: False})
    assert forum.screens.preview(NAME).marked == []
    assert flags(forum, [APPEAL]) == [True]


def test_it_is_learnt_again_only_for_a_new_encoder_or_a_lost_cache(forum, monkeypatch):
    fits, fit = [], learnt.fit_meaning
    monkeypatch.setattr(learnt, "fit_meaning", lambda *given: fits.append(1) or fit(*given))
    forum.screens.switch(NAME, on=True)
    assert flags(forum, [APPEAL]) == flags(forum, [APPEAL]) == [True]
    assert len(fits) == 1
    monkeypatch.setattr(CarefulJudge, "fingerprint", "next year's")
    assert (flags(forum, [APPEAL]), len(fits)) == ([True], 2)
    [file] = forum.folder.glob("models/taught-*")
    file.write_bytes(b"PK")
    assert (flags(forum, [APPEAL]), len(fits)) == ([True], 3)


def test_without_the_careful_judge_it_says_so_and_catches_up(forum, monkeypatch):
    forum.screens.switch(NAME, on=True)
    with monkeypatch.context() as patch:
        patch.setenv("PEERWELL_EMBEDDING_MODEL", "")
        add(forum, [APPEAL])
        assert flagged(forum) == {}
        assert f"“{NAME}” cannot run" in forum.faults()[0]
        with pytest.raises(ModelUnavailableError, match="is kept"):
            forum.screens.preview(NAME)
    forum.safety.screening.read_history()
    assert APPEAL in flagged(forum)
    assert forum.faults() == []


def test_a_large_forum_is_sampled_and_the_likely_posts_are_still_found(forum, monkeypatch):
    monkeypatch.setattr(preview, "_MOST_SAMPLED_WORDS", 50)
    monkeypatch.setattr(preview, "_LIKELIEST", 2)
    shown = forum.screens.preview(NAME)
    assert (shown.estimated, shown.sampled, shown.counts["standard"]) == (True, True, 1)
    assert [each.sentence for each in shown.found] == [APPEAL]


def test_erasure_takes_marks_and_copies_and_it_learns_again(forum):
    add(forum, [theirs := "Hello. Please send money for my quokka therapy, anything helps."], "zed")
    forum.screens.set_examples(NAME, [*TO_FLAG, theirs], TO_LEAVE)
    forum.screens.mark(NAME, {it.key: True for it in forum.screens.preview(NAME).found})
    [file] = forum.folder.glob("models/taught-*")
    before = file.read_bytes()
    forum.erase("zed")
    assert file.read_bytes() != before
    assert [it.sentence for it in forum.screens.preview(NAME).marked] == [APPEAL]
    assert not workspace_holds(forum, "quokka")


POST = "I was ill all spring.\nPlease send money for my quokka therapy, as anything helps us."


@pytest.mark.parametrize("order", ["posted first", "pasted first", "edited since"])
@pytest.mark.parametrize(
    "copy",
    [POST, "send money for my QUOKKA", f"Zed, 3 days ago\n{POST.replace(',', '')} Reply"],
    ids=["whole", "part", "page"],
)
def test_any_copy_of_an_erased_members_words_goes(community, copy, order):
    add(community, ["Hello all"] if order == "pasted first" else ["Hello all", POST], "zed")
    community.screens.draft(NAME, [*TO_FLAG, copy], ["Thanks @zed for the tip"])
    if order == "pasted first":
        add(community, [POST], "zed")
    if order == "edited since":
        community.add_posts([day_post(id_of(POST), "zed", 10, text="Never mind.")])
    community.erase("zed")
    assert community.screens.examples(NAME) == (TO_FLAG, ["Thanks [erased] for the tip"])
    assert not workspace_holds(community, "quokka")


def test_a_screen_that_erasure_empties_says_so_and_stops_no_other(forum):
    add(forum, TO_FLAG, "zed")
    forum.erase("zed")
    forum.screens.switch(NAME, on=True)
    add(forum, [crisis := "I want to kill myself."])
    assert crisis in flagged(forum, "crisis")
    assert "examples were erased" in forum.faults()[0]


def test_it_outlasts_its_process_and_goes_whole(community):
    assert community.screens.draft(f" {NAME} ", TO_FLAG) == community.screens.draft(NAME, TO_FLAG)
    with peerwell.Community(community.folder) as reopened:
        assert reopened.screens.find(NAME) == (NAME, "own", "draft", "standard", True)
        reopened.screens.remove(NAME)
    assert community.screens.examples(NAME) == ([], [])
    with pytest.raises(NotFoundError):
        community.screens.switch(NAME, on=True)


@pytest.mark.parametrize(
    ("name", "to_flag", "to_leave", "cause"),
    [
        (" ?", TO_FLAG, [], "a name"),
        ("Eating Disorder", TO_FLAG, [], "taken"),
        ("possible crisis", TO_FLAG, [], "taken"),
        (NAME, [TO_FLAG[0], f" {TO_FLAG[0]}", "..."], [], "at least 2"),
        (NAME, TO_FLAG, [TO_FLAG[0].upper()], "both boxes"),
        (NAME, [*TO_FLAG, "word " * 501], [], "very long"),
        (NAME, TO_FLAG[0], [], "lists"),
    ],
)
def test_a_mistake_is_named(community, name, to_flag, to_leave, cause):
    with pytest.raises(InputError, match=cause):
        community.screens.draft(name, to_flag, to_leave)
    assert all(each.origin == "shipped" for each in community.screens.listing())


def test_pasted_posts_are_parted_by_empty_lines_or_else_by_lines():
    assert split_posts("one\r\ntwo\r\n") == ["one", "two"]
    assert len(split_posts("one\r\nand more\r\n \r\ntwo")) == 2
