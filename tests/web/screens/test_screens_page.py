import html
import re

import numpy as np
import pytest
from builders import day_post

from peerwell.safety import preview
from peerwell.safety.harms import KINDS, QuickJudge

NAME = "Asks for <b>money</b> & GoFundMe"
TO_FLAG = "Please donate to my fundraiser.\r\n\r\nPlease give to my son's <i>medical</i> fund."
APPEAL = "Please donate to our fundraiser for my father's operation."


@pytest.fixture
def admin(client_as):
    return client_as("admin")


@pytest.fixture
def doubts(community, monkeypatch):
    """A month of posts whose text is their log odds of selling, and an older one."""

    def log_odds(_, texts):
        found = np.full((len(texts), len(KINDS)), -9.0)
        found[:, KINDS.index("selling")] = list(map(float, texts))
        return found

    monkeypatch.setattr(QuickJudge, "log_odds", log_odds)
    texts = ["5", "1", "0.5", "-0.5", "-1", "-9"]
    community.add_posts(day_post(text, "ann", 40, text=text) for text in texts)
    community.add_posts([day_post("old", "ann", 1, text="6")])


def counts(admin, name):
    page = admin.get("/screen/preview", params={"name": name}).text
    return re.findall(r"<span>\w+: ([\w ]+)</span>", page), "estimated from a sample" in page


def audited(community):
    return [(entry.sentence, entry.target) for entry in community.rights.audit()]


def test_every_page_opens_on_an_empty_site(admin):
    assert admin.get("/screens").text.count('href="/screen?name=') == len(KINDS)
    for kind in KINDS:
        assert admin.get("/screen", params={"name": kind}).status_code == 200
        assert "Once there are posts" in admin.get("/screen/preview", params={"name": kind}).text
    assert admin.get("/screen", params={"name": "other"}).status_code == 404


def test_each_step_counts_last_months_posts(admin, community, doubts, monkeypatch):
    assert counts(admin, "selling") == (["1", "2", "3", "4", "5"], False)
    monkeypatch.setattr(preview, "_MOST_POSTS", 3)
    community.add_posts([day_post("old", "ann", 1, text="7")])
    found, estimated = counts(admin, "selling")
    assert estimated
    assert all(re.fullmatch("about [0246]", count) for count in found)


def test_a_new_sensitivity_is_audited_and_releases_nothing(admin, community, doubts):
    def choose(step):
        return admin.post("/screen/sensitivity", data={"screen": "selling", "sensitivity": step})

    def withheld():
        return set(community.safety.withheld(community.posts()["post_id"]))

    choose("higher")
    assert withheld() == {"old", "5", "1", "0.5", "-0.5"}
    choose("lowest")
    assert withheld() == {"old", "5", "1", "0.5", "-0.5"}
    assert community.safety.lapsed() == {"selling": 3}
    assert not community.database.value("SELECT max(provisional) FROM flags WHERE score < 0.8")
    assert choose("none").status_code == 400
    assert audited(community)[0] == ("Changed a screen's sensitivity to lowest.", "screen selling")


def test_a_shipped_screen_keeps_its_terms_while_off_but_an_urgent_one_stays_on(admin, community):
    community.screens.add("selling", ["bargain"])
    for _ in range(2):
        assert "Switch on" in admin.post("/screen/off", data={"screen": "selling"}).text
    assert "selling" not in community.safety.kinds()
    admin.post("/screen/on", data={"screen": "selling"})
    assert ("selling", "adjusted", 1, 0) in community.screens.summaries()
    for path in ("/screen/off", "/screen/remove"):
        assert admin.post(path, data={"screen": "emergency"}).status_code == 400
    assert "emergency" in community.safety.kinds()


def test_a_mistake_keeps_what_was_typed(admin):
    form = {"screen": NAME, "to_flag": "Only <one> post", "to_leave": "A quiet day"}
    answers = [admin.post("/screens/add", data=form)]
    admin.post("/screens/add", data=form | {"to_flag": TO_FLAG})
    answers.append(admin.post("/screen/examples", data=form))
    for answer in answers:
        assert answer.status_code == 400
        assert "<one>" not in answer.text
        assert all(text in html.unescape(answer.text) for text in [*form.values(), "at least 2"])


def test_an_admin_teaches_marks_switches_on_and_removes(
    admin, community, embedding_model, monkeypatch
):
    monkeypatch.delenv("PEERWELL_EMBEDDING_MODEL")
    community.add_posts([day_post("1", "ann", 1, text=f"We had a quiet weekend. {APPEAL}")])
    for _ in range(2):
        page = admin.post("/screens/add", data={"screen": NAME, "to_flag": TO_FLAG}).text
    assert "Draft" in page
    assert "<b>" not in page
    assert "<i>" not in page
    shown = admin.get("/screen/preview", params={"name": NAME}).text
    assert APPEAL in html.unescape(shown)
    key = re.search(r'name="(\d+)" value="flag"', shown)[1]
    admin.post("/screen/marks", data={"screen": NAME, key: "flag", "9" * 30: "flag"})
    assert "1 post that you have marked" in admin.get("/screen/preview", params={"name": NAME}).text
    admin.post("/screen/on", data={"screen": NAME})
    community.safety.screening.read_history()
    assert NAME in html.unescape(admin.get("/review").text)
    for _ in range(2):
        assert "is removed" in admin.post("/screen/remove", data={"screen": NAME}).text
    assert community.safety.lapsed() == {NAME: 1}
    assert ("Switched a screen on.", f"screen {NAME}") in audited(community)
