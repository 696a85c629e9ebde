from fake_website import html, website
from polling import wait_until

from peerwell.sources import fetching


def test_an_admin_adds_refreshes_and_removes_a_site(client_as, community, monkeypatch):
    monkeypatch.setattr(fetching, "PAUSE_SECONDS", 0)
    with website() as charity, client_as("admin") as admin:
        charity.pages["/"] = html("Home", '<a href="/lost">Rest</a>')
        admin.post("/library/add-site", data={"site": charity.host})
        wait_until(lambda: "1 added" in admin.get("/library").text, seconds=60)
        assert "/lost</bdi>: it was not found" in admin.get("/library").text
        assert 'action="/library' not in client_as("moderator").get("/library").text
        charity.pages["/lost"] = html("Found", "Sleep")
        admin.post("/library/refresh-site", data={"site": charity.url})
        wait_until(lambda: "2 documents" in admin.get("/library").text, seconds=60)
        for _ in range(2):
            page = admin.post("/library/remove-site", data={"site": charity.url})
            assert "The library is empty" in page.text
    assert f"site {charity.host}" in community.database.column("SELECT target FROM audit")


def test_a_slip_keeps_what_was_typed(client_as):
    page = client_as("admin").post(
        "/library/add-site", data={"site": "our site", "collection": "x"}
    )
    assert page.status_code == 400
    assert 'value="our site"' in page.text
    assert 'value="x"' in page.text
