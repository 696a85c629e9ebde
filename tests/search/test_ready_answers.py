"""Ready answers: the same question, a real answer, and nothing that the gate withholds."""

import pytest
from builders import ids, post, write_jsonl

from peerwell.concepts import Vocabulary
from peerwell.errors import NotFoundError
from peerwell.search.answers.finder import _against_the_rest
from peerwell.search.answers.replies import is_an_answer, is_by_bot
from peerwell.search.answers.sameness import Wording
from peerwell.search.vectors import vector_index
from peerwell.text.words import content_terms

ASKED = "Does metformin upset your stomach, and how do you cope with it?"
AGAIN = "Metformin is upsetting my stomach. How did you cope?"
ADVICE = "Taking it in the middle of a meal settled my stomach within two weeks."


@pytest.fixture
def forum(community, embedding_model, monkeypatch):
    """The thread `new` arrives after the vectors were made, as a live one does."""
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", embedding_model)
    community.add_posts(
        [
            post("old", "ann", 0, text=ASKED, group="pills"),
            post("plain", "bob", 1, "old", text=ADVICE),
            post("shoes", "cy", 2, text="Which walking shoes suit wide feet?"),
            post("fit", "bob", 3, "shoes", text="A specialist shop measured mine for free."),
        ]
    )
    community.embed()
    community.add_posts([post("new", "dee", 50, text=AGAIN)])
    return community


@pytest.mark.parametrize("exact_passages", [100, 1])
def test_only_the_same_question_gets_an_answer(forum, monkeypatch, exact_passages):
    monkeypatch.setattr(vector_index, "EXACT_PASSAGES", exact_passages)
    [hit] = forum.ready_answers("new")
    assert (hit.id, hit.thread_id, hit.author, hit.snippet) == ("plain", "old", "bob", ADVICE)
    assert ids(forum.search_answers(AGAIN)) == ["plain"]
    forum.add_posts([post("other", "eve", 51, text=ASKED.replace("metformin", "gliclazide"))])
    assert forum.ready_answers("other") == forum.ready_answers("old") == []
    with pytest.raises(NotFoundError):
        forum.ready_answers("absent")


def test_the_same_story_under_another_title_is_another_question(forum):
    story = (
        "I was diagnosed in March, at 54. I have lost a stone since, and walk every day. "
        "My last blood test was better, and the nurse is pleased. Any advice?"
    )
    retold = (
        "Diagnosed last spring, aged 58. I have lost some weight by walking daily, and my "
        "blood test has improved, so my nurse is happy. What would you do?"
    )
    forum.add_posts(
        [
            post("first", "eve", 10, title="Travel insurance", text=story),
            post("cover", "bob", 11, "first", text="A specialist broker halved my premium."),
        ]
    )
    forum.embed()
    forum.add_posts([post("same", "fay", 60, title="Insurance for a holiday", text=retold)])
    forum.add_posts([post("other", "gus", 61, title="Telling my boss", text=retold)])
    assert ids(forum.ready_answers("same")) == ["cover"]
    assert forum.ready_answers("other") == []


def test_a_thread_that_stands_out_counts_for_more_and_a_crowd_for_less():
    apart, tied, crowded = ([0.7, *rest] for rest in ([0.4], [0.7], [0.7] * 20))
    assert _against_the_rest(apart)[0] > _against_the_rest(tied)[0] > _against_the_rest(crowded)[0]


def test_accepted_beats_liked_which_beats_the_rest(forum):
    slow = "The slow release tablets were much gentler for me."
    forum.add_posts([post("liked", "eve", 4, "old", text=slow, likes=30)])
    assert ids(forum.ready_answers("new")) == ["liked"]
    forum.add_posts([post("plain", "bob", 1, "old", accepted=True)])
    assert [(hit.id, hit.accepted) for hit in forum.ready_answers("new")] == [("plain", True)]


@pytest.mark.parametrize("flagged", ["plain", "old", "new"])
@pytest.mark.parametrize("kind", ["crisis", "emergency", "dangerous_advice"])
def test_a_flag_on_either_question_or_the_reply_stops_it(forum, flagged, kind):
    forum.safety.flag_missed(flagged, kind, "mod")
    assert forum.ready_answers("new") == forum.ready_answers("new", staff=True) == []


def test_askers_bots_and_barred_members_do_not_answer(forum):
    authors = ("ann", "dee", "helper_bot")
    forum.add_posts([post(f"by-{it}", it, 5, "old", text=ADVICE, likes=9) for it in authors])
    forum.feedback.bar("bob")
    assert forum.ready_answers("new") == []


def test_a_sensitive_group_is_not_linked_from_outside(forum):
    forum.feedback.mark_sensitive("pills")
    forum.add_posts([post("inside", "eve", 51, text=AGAIN, group="pills")])
    assert forum.ready_answers("new") == []
    assert ids(forum.ready_answers("inside")) == ["plain"]


def test_a_search_that_suggests_danger_gets_help_alone(forum):
    forum.configure(emergency_terms="metformin + stomach")
    assert forum.search_answers(AGAIN) == []


def test_no_member_s_reply_is_passed_on_about_a_dose_taken_in_error(forum):
    slip = "I took my metformin twice by mistake. Will it upset my stomach?"
    forum.add_posts(
        [post("slip", "eve", 10, text=slip), post("ok", "bob", 11, "slip", text=ADVICE)]
    )
    forum.embed()
    forum.add_posts([post("again", "fay", 60, text=slip)])
    assert forum.ready_answers("again") == []
    assert "ok" not in ids(
        forum.search_answers("I take metformin twice. Will it upset my stomach?")
    )


def test_a_passage_follows_the_replies(forum, tmp_path):
    text = "{} can upset your stomach at first. Many people cope by taking it with food."
    pages = [{"id": it, "title": it, "text": text.format(it)} for it in ("Metformin", "Naproxen")]
    forum.add_documents(write_jsonl(tmp_path / "pages.jsonl", pages), "leaflets")
    forum.embed()
    assert ids(forum.ready_answers("new")) == ["plain", "Metformin"]
    assert ids(forum.ready_answers("new", k=1)) == ["plain"]


def test_with_no_encoder_nothing_is_offered(forum, monkeypatch):
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", "")
    assert forum.ready_answers("new") == []


@pytest.mark.parametrize(
    ("first", "second", "differ"),
    [
        ("Ibuprofen with warfarin?", "Ibuprofen with lisinopril?", True),
        ("Is prednisone safe?", "Is prednisolone safe?", True),
        ("Flying with asthma", "Flying with epilepsy", True),
        ("Diet for type 1 diabetes", "Diet for T2 diabetes", True),
        ("Tired with hypothyroidism", "Tired with hyperthyroidism", True),
        ("Dizzy with low blood pressure", "Dizzy with high blood pressure", True),
        ("Salt and hypertension", "Salt and high blood pressure", False),
        ("Is sertraline safe?", "Is sertralene safe?", False),
        ("Is Ozempic safe?", "Is semaglutide safe?", False),
        ("Tylenol with warfarin?", "Paracetamol with Coumadin?", False),
        ("Is Ozempic safe?", "Is Glucophage safe?", True),
        ("Is hydroxyzine safe?", "Is hydralazine safe?", True),
        ("How much clobetasol?", "How much clobe?", False),
    ],
)
def test_another_drug_or_condition_is_another_question(first, second, differ):
    one, other = (Wording("", text, Vocabulary.shipped()) for text in (first, second))
    assert one.differs_from(other) == other.differs_from(one) == differ


@pytest.mark.parametrize(
    ("reply", "answers"),
    [
        ("Me too!", False),
        ("Same here, three awful months of cramps and I am at the end of my rope.", False),
        ("I have the same problem. Nothing has helped.", False),
        ("What dose are you on? Do you take it with food", False),
        ("So sorry to hear that. Sending hugs, good luck!", False),
        ("Following", False),
        ("Same here, until I switched to the slow release kind.", True),
        ("Take it with food.", True),
        ("The dose goes up slowly, so never raise it too fast.", True),
        (f"{ADVICE} Have you asked your nurse?", True),
    ],
)
def test_what_counts_as_an_answer(reply, answers):
    assert is_an_answer(reply, content_terms(ASKED), accepted=False) == answers


def test_a_bot_is_known_by_its_name_or_its_own_word():
    assert is_by_bot("discobot", ADVICE)
    assert is_by_bot("helper", "I am a bot. See the rules.")
    assert not is_by_bot("Abbot", ADVICE)
