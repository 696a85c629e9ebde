import random

import pytest
from builders import day_post, write_jsonl

from peerwell.errors import NotFoundError

LAY = {
    "feet": "feet toes tingle numb socks burning nerve",
    "heart": "heart chest pounding racing stairs breath cardiac",
}
TECHNICAL = {
    "feet": "polyneuropathy paraesthesia demyelination axonal sensorimotor gabapentin nerve",
    "heart": "tachycardia myocardial arrhythmia ventricular fibrillation ischaemia cardiac",
}


@pytest.fixture
def forum(community, tmp_path):
    """Feet are discussed for ten weeks and then hearts. One member uses jargon for hearts alone."""
    draw = random.Random(0)

    def text(words):
        return " ".join(draw.choices(words.split(), k=14)) + "."

    def subject(day):
        return "feet" if day < 70 else "heart"

    posts = [day_post(f"p{d}", f"m{d % 5}", d, text=text(LAY[subject(d)])) for d in range(140)]
    for day in range(0, 140, 7):
        mixed = {"feet": LAY["feet"], "heart": TECHNICAL["heart"]}[subject(day)]
        posts.append(day_post(f"x{day}", "mixed", day, text=text(mixed)))
        posts.append(day_post(f"n{day}", "nurse", day, text=text(TECHNICAL[subject(day)])))
        posts.append(day_post(f"c{day}", "chatty", day, text="I am so tired today. My feet hurt."))
    community.add_posts([*posts, day_post("once", "brief", 3, text="So tired.")])
    papers = [{"id": n, "text": text(TECHNICAL[subject(n)])} for n in range(140)]
    community.add_documents(write_jsonl(tmp_path / "papers.jsonl", papers), technicality=1)
    return community


def test_the_default_level_follows_the_writing_once_there_is_enough(forum):
    prefers = [forum.literacy(member).prefers for member in ("chatty", "nurse", "brief")]
    assert prefers == ["plain", "technical", "any"]
    assert forum.literacy("brief").evidence == 2
    with pytest.raises(NotFoundError):
        forum.literacy("nobody")


def test_profiles_and_volume_follow_the_topics(forum):
    forum.fit_topics(topics=3)
    feet, heart = (
        next(topic.number for topic in forum.topics() if word in topic.lay_words[:7])
        for word in ("socks", "stairs")
    )
    levels = {item.topic: item.technicality for item in forum.literacy("mixed").topics}
    assert levels[heart] > levels[feet] + 0.4
    volume = forum.topic_volume().posts
    assert volume.sum() == pytest.approx(len(forum.posts()), rel=0.02)
    assert volume[:8, feet].sum() > 3 * volume[-8:, feet].sum()


def test_another_language_is_not_called_technical(community):
    text = "Depuis hier soir je suis très fatiguée, mais ma sœur vient demain pour les enfants."
    community.add_posts(day_post(f"fr{n}", "zoe", n, text=text) for n in range(10))
    assert {hit.reading_level for hit in community.search("enfants")} == {""}
    assert community.literacy("zoe").prefers == "any"
