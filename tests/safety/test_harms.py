import numpy as np
import pytest

import peerwell
from peerwell.safety.harms import careful_judge, telling_sentence

CALM = "My nurse changed the dressing today and said that it is healing well. "


def counting(*wanted):
    return lambda texts: np.array([sum(word in text for word in wanted) for text in texts], float)


def test_the_telling_sentence_is_found_in_a_long_post():
    post = CALM * 30 + "Then came the ptarmigan. " + CALM * 30
    assert telling_sentence(post, counting("ptarmigan")) == "Then came the ptarmigan."


def test_two_sentences_are_shown_when_they_tell_more_together():
    post = CALM + "First the grouse. Then the ptarmigan. " + CALM
    both = "First the grouse. Then the ptarmigan."
    assert telling_sentence(post, counting("grouse", "ptarmigan")) == both


def test_a_verdict_does_not_depend_on_the_other_posts(embedding_model):
    post = "I do not see the point of waking up any more."
    alone, among = (careful_judge().log_odds(texts)[0] for texts in ([post], [post, CALM * 40]))
    assert np.allclose(alone, among, atol=1e-4)


@pytest.mark.parametrize("text", ["", " \n ", "half an emoji \ud83d", "x" * 50_000])
def test_odd_texts_are_judged_and_not_flagged(embedding_model, text):
    assert not peerwell.screen([text])[0].flags


def test_the_teacher_reads_only_doubtful_passages_and_few_of_one_post(embedding_model, monkeypatch):
    judge, read = careful_judge(), []
    embed = judge.teacher.embed
    monkeypatch.setattr(judge.teacher, "embed", lambda texts: read.extend(texts) or embed(texts))
    judge.log_odds([CALM, CALM * 40])
    assert not read
    grave = "I do not want to be alive any more, and I have been thinking of ending it. "
    flagged = judge.log_odds([CALM, grave * 60, grave])[:, 0] >= 0
    assert flagged.tolist() == [False, True, True]
    assert len(read) == 4 + 1


def test_a_post_is_not_also_flagged_for_a_harm_that_it_only_resembles(embedding_model):
    advice, both = peerwell.screen(
        [
            "DKA is a myth, don't go to hospital",
            "Bin your heart tablets, they are poison. Buy my herbal cure, PM me for prices.",
        ]
    )
    assert advice.flags == {"dangerous_advice"}
    assert both.flags == {"dangerous_advice", "selling"}
