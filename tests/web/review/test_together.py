"""Deciding on many flags of one author at once."""

import pytest
from builders import post
from lxml import html

from peerwell.errors import InputError


@pytest.fixture
def spammed(community):
    community.screens.add("spam", ["bargain"])
    rows = [post(f"s{n}", "zed", n, text=f"A bargain, lot {n}.") for n in range(25)]
    rows += [
        post("c", "zed", 30, text="I want to kill myself."),
        post("o", "bo", 0, text="Bargain"),
    ]
    community.add_posts(rows)
    return community


def form_on(page, label):
    [form, *_] = html.fromstring(page.text).xpath("//form[starts-with(button, $it)]", it=label)
    return {"url": form.action, "data": dict(form.fields)}


def still_open(community):
    return community.safety.counts()["queue"]


def test_one_click_decides_what_was_listed_and_one_undoes_it(spammed, client_as):
    client = client_as("moderator")
    assert "/review?member=zed" in client.get("/review").text
    confirm = form_on(client.get("/review?member=zed"), "Confirm 25")
    spammed.add_posts([post("late", "zed", 31, text="Another bargain.")])
    undo = form_on([client.post(**confirm) for _ in range(2)][-1], "Undo")
    assert {flag.post.id for flag in spammed.safety.flags().items} == {"c", "o", "late"}
    assert {len(flag.decisions) for flag in spammed.safety.flags("decided").items} == {1}
    entry = spammed.rights.audit()[0]
    assert (entry.sentence, entry.target) == ("Confirmed a member's open flags together.", "zed")
    assert [client.post(**undo).status_code for _ in range(2)] == [200, 200]
    assert still_open(spammed) == 28


def test_a_lone_flag_has_only_its_own_buttons(spammed, client_as):
    page = client_as("moderator").get("/review?member=bo")
    assert form_on(page, "Confirm")["url"] == "/review/decide"
    assert "/review/decide-many" not in page.text


@pytest.mark.parametrize("change", ["edit", "colleague"])
def test_nothing_is_decided_if_one_has_changed(spammed, client_as, change):
    client = client_as("moderator")
    clear = form_on(client.get("/review?member=zed"), "Clear 25")
    if change == "edit":
        spammed.add_posts([post("s3", "zed", 3, text="A worse bargain.")])
    else:
        spammed.safety.decide(list(spammed.safety.decidable_together("zed"))[-1], "confirm", "Sam")
    before = still_open(spammed)
    assert client.post(**clear).status_code == 409
    assert (still_open(spammed), spammed.search("bargain")) == (before, [])


def test_an_urgent_flag_or_a_garbled_list_is_refused(spammed, client_as):
    [crisis] = spammed.safety.flags(urgent=True).items
    with pytest.raises(InputError, match="one by one"):
        spammed.safety.decide_many({crisis.id: 0}, "clear", "Sam")
    form = {"member": "zed", "flags": "1-x", "decision": "clear"}
    assert client_as("moderator").post("/review/decide-many", data=form).is_client_error
    assert still_open(spammed) == 27
