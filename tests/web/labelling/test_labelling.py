import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from peerwell.labelling import Candidate

ITEM = "/labelling/item?project=p"


@pytest.fixture
def labelling(community):
    texts = [f"Day {day}: <b id=planted>my Asthma</b> is back" for day in range(12)]
    community.labelling.create("p", [Candidate("", text, "asthma", 0.5) for text in texts])
    return community.labelling


def test_the_page_tells_nothing_of_other_answers(labelling, client_as):
    client = client_as("labeller")
    before = client.get(ITEM).text
    item = labelling.turn("p", "one").item
    labelling.answer("p", "one", item, "author")
    labelling.answer("p", "two", item, "worry")
    client.post("/labelling/undo", data={"project": "p", "item": item})
    assert client.get(ITEM).text == before
    assert labelling.status("p").conflicts == 1


@pytest.mark.parametrize("then", ["worry", "metaphor", None])
def test_undo_after_a_tie_break_makes_no_agreement(labelling, then):
    item = labelling.turn("p", "one").item
    for name, option in ("one", "author"), ("two", "worry"), ("three", "author"):
        labelling.answer("p", name, item, option)
    labelling.undo("p", "two", item)
    assert labelling.turn("p", "two").item == item
    assert labelling.status("p").sets["gold"]["items"] == 0
    labelling.answer("p", "two", item, then)
    sets = labelling.status("p").sets
    assert (sets["gold"]["items"], sets["tie-break"]["items"]) == (0, 1)
    assert [answer.option for answer in labelling.own_answers("p", "two")] == [then or "worry"]
    assert labelling.turn("p", "two").item != item


def test_an_answer_after_a_skip_joins_the_end_of_the_order(labelling):
    item = labelling.turn("p", "one").item
    for name, option in ("one", None), ("two", "author"), ("three", "worry"), ("one", "author"):
        labelling.answer("p", name, item, option)
    assert labelling.status("p").sets["gold"]["items"] == 0


def test_any_one_answer_can_be_changed(labelling, client_as):
    client, items = client_as("labeller"), labelling.unfinished("p")["item"][:3]
    for item in items:
        client.post("/labelling/answer", data={"project": "p", "item": item, "option": "author"})
    listed = client.get("/labelling/answers?project=p").text
    assert all(item in listed for item in items)
    assert "<b id=planted>" not in listed
    first = {"project": "p", "item": items[0]}
    assert "labelled 2 items" in client.post("/labelling/undo", data=first).text
    [name] = labelling.status("p").labellers
    assert labelling.turn("p", name).item == items[0]
    client.post("/labelling/answer", data=first | {"option": "worry"})
    own = {answer.item: answer.option for answer in labelling.own_answers("p", name)}
    assert own == dict(zip(items, ("worry", "author", "author"), strict=True))


def test_admins_see_agreement(labelling, client_as):
    for place, item in enumerate(labelling.unfinished("p")["item"]):
        for name in ("one", "two"):
            labelling.answer("p", name, item, "author" if place % 2 else "relative")
    page = client_as("admin").get("/labelling/status?project=p").text
    assert "one and two" in page
    assert "1.000 (1.000 to 1.000)" in page
    assert "Undefined" in page


def test_skipped_items_can_be_had_again(labelling, client_as):
    client = client_as("labeller")
    for item in labelling.unfinished("p")["item"]:
        page = client.post("/labelling/answer", data={"project": "p", "item": item}).text
    assert "Nothing is left" in page
    assert "<mark>" in client.post("/labelling/restore", data={"project": "p"}).text


def test_labelling_by_keyboard(labelling, live_site):
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        arguments = ["--no-sandbox", "--disable-background-networking"]
        page = playwright.chromium.launch(executable_path=chromium, args=arguments).new_page()
        page.goto(live_site.sign_in_link("labeller"))
        with page.expect_navigation():
            page.get_by_role("link", name="p", exact=True).click()
        expect(page.locator("mark")).to_have_text("Asthma")
        expect(page.locator("#planted")).to_have_count(0)
        seen = [page.inner_text("#words")]
        for key in "1su4":
            with page.expect_navigation():
                page.keyboard.press(key)
            seen.append(page.inner_text("#words"))
        assert seen[0] != seen[1] == seen[3] != seen[2] == seen[4]
        expect(page.locator(".lead")).to_contain_text("You have labelled 2 items.")
    for option in ("author", "metaphor"):
        labelling.answer("p", "other", labelling.turn("p", "other").item, option)
    assert labelling.labelled("p")["option"].to_list() == ["author", "metaphor"]
