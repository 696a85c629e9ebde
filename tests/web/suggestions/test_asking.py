"""From connecting the bot to a member's opting out, through the pages."""

import re

import pytest
from fake_forum import BOT, BOT_KEY, running_forum
from lxml import html
from polling import wait_until


@pytest.fixture
def forum(community):
    with running_forum() as running:
        running.topic("inhalers")
        running.topic("spacers", user=2)
        community.sync.run(address=running.url)
        community.configure(site_url="http://127.0.0.1")
        yield running
        community.acting.close()


def draft(client):
    page = html.fromstring(client.get("/thread/ask?thread=1&member=2").text)
    [form] = page.xpath("//main//form")
    return form.action, dict(form.fields), page.get_element_by_id("message").text


def test_the_bot_sends_only_once_switched_on_and_its_link_opts_out(client_as, community, forum):
    admin, moderator, member = client_as("admin"), client_as("moderator"), client_as(None)
    refused = admin.post("/acting/connect", data={"name": BOT, "key": "a-wrong-key"})
    assert (refused.status_code, BOT in refused.text) == (400, True)
    assert "a-wrong-key" not in refused.text
    page = admin.post("/acting/connect", data={"name": BOT, "key": BOT_KEY}).text
    assert page.count("Switch on") == 2
    assert BOT_KEY not in page + admin.get("/audit").text
    action, copied, _ = draft(moderator)
    assert action == "/thread/asked"
    assert moderator.post("/thread/ask", data=copied).status_code == 400

    admin.post("/acting/messages")
    assert "has changed" in moderator.post("/thread/ask", data=copied).text
    action, fields, text = draft(moderator)
    for _ in range(2):
        assert "Already asked" in moderator.post(action, data=fields).text
    wait_until(lambda: "The message was sent" in moderator.get("/").text)
    assert [it["raw"] for it in forum.messages] == [text]

    link = re.search(r"\S+/opt-out\S+", text)[0]
    assert "Stop being asked?" in member.get(link).text
    assert member.post(link.replace("member=2", "member=1")).status_code == 403
    assert community.feedback.restrictions() == []
    for _ in range(2):
        assert "You have opted out" in member.post(link).text
    assert [(it.member, it.kind) for it in community.feedback.restrictions()] == [("2", "opt-out")]
    assert admin.get("/audit").text.count("Opted out by the link") == 1


def test_without_a_forum_the_page_says_what_to_do(client_as):
    admin = client_as("admin")
    assert 'href="/acting"' in admin.get("/data").text
    assert "No Discourse forum is followed" in admin.get("/acting").text
    assert admin.post("/acting/flags").status_code == 400
