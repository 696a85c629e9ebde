"""Today, the thread page and the API show one sharing-out of the helpers."""

from collections import Counter

import pytest
from builders import post
from lxml import html


@pytest.fixture(autouse=True)
def forum(community):
    replies = [post(f"r{n}", f"h{n % 9}", 1 + n, "old") for n in range(20)]
    waiting = [post(f"w{n}", "ann", 100 + n, title=f"matter{n}") for n in range(25)]
    community.add_posts([post("old", "ann", 0, title="Hello"), *replies, *waiting])


def proposed(client, *paths):
    pages = [html.fromstring(client.get(path).text) for path in paths]
    forms = [form for page in pages for form in page.xpath("//form[input/@name='member']")]
    return sorted((f.fields["thread"], f.fields["member"]) for f in forms if "thread" in f.fields)


def test_every_page_and_order_agrees_and_keeps_the_cap(client_as, client_with_key):
    client = client_as("moderator")
    pairs = proposed(client, "/", "/?page=2")
    assert len({thread for thread, _ in pairs}) == 25
    assert max(Counter(member for _, member in pairs).values()) == 3
    assert proposed(client, "/?order=newest", "/?order=newest&page=2") == pairs
    assert proposed(client, "/thread?id=w7") == [pair for pair in pairs if pair[0] == "w7"]
    listed = client_with_key("suggest").get("/api/v1/suggestions/helpers").json()
    assert sorted((t["thread"], h["id"]) for t in listed for h in t["helpers"]) == pairs


def test_today_and_the_api_say_how_many_requests_led_to_a_reply(client_as, community):
    client = client_as("moderator")
    for thread in ("w0", "w1"):
        community.feedback.record_request(thread, "h1")
    assert "led to a reply" not in client.get("/").text  # it is too soon to say of any
    now = community.feedback.requests("w1")[0].asked_at.isoformat()
    community.add_posts([post("a", "h1", 0, "w0") | {"created_at": now}])
    assert "1 of 2 requests" in client.get("/").text
    outcomes = client.get("/api/v1/help-requests/outcomes").json()
    assert outcomes == {"days": 90, "asked": 2, "replied": 1, "too_soon": 1}
