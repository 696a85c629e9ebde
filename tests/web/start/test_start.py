import io
import re
import threading

from polling import wait_until

from peerwell.accounts.staff import Role
from peerwell.web.start.homes import HOMES

POST = {"author": "ana", "created_at": "2024-01-01 09:00", "text": "Hello", "thread_id": "t"}


def ticked(client):
    return re.findall(r'<li class="done">\s*<a href="([^"]+)"', client.get("/").text)


def test_an_empty_site_asks_its_admin_and_each_answer_leads_on(client_as):
    admin = client_as("admin")
    links = re.findall(r'href="(/start\?home=\w+)"', admin.get("/").text)
    assert len(links) == len(HOMES)
    pages = {link.partition("=")[2]: admin.get(link).text for link in links}
    assert all('href="/import"' in page for page in pages.values())
    live = {home for home, page in pages.items() if 'href="/connect?kind=' in page}
    assert live == {"discourse", "xenforo", "phpbb", "other"}
    assert "Ask an admin" in client_as("moderator").get("/").text


def test_today_shows_progress_and_then_a_failure(client_as, site, community, monkeypatch):
    go, ingest = threading.Event(), community.ingest

    def held(path, progress):
        progress("Reading posts", 1, 4)
        go.wait(20)
        return ingest(path, progress)

    monkeypatch.setattr(community, "ingest", held)
    with client_as("admin") as admin:
        site.state.worker.import_export("posts.csv", io.BytesIO(b"colour\nred\n"), {})
        wait_until(lambda: "Reading posts: 25%" in admin.get("/").text)
        assert "Where does your" not in admin.get("/").text
        assert "HX-Refresh" not in admin.get("/start/progress?empty=true").headers
        go.set()
        wait_until(lambda: "HX-Refresh" in admin.get("/start/progress?empty=true").headers)
        page = admin.get("/").text
        assert "The last upload did not finish" in page
        assert "Where does your" in page
        community.add_posts([POST])
        assert "The last upload did not finish" in admin.get("/").text


def test_nobody_is_said_to_wait_only_once_the_posts_are_in(client_as, site, community):
    community.add_posts([POST, POST | {"author": "bo", "created_at": "2024-01-01 10:00"}])
    moderator = client_as("moderator")
    assert "Nobody is waiting" in moderator.get("/").text
    site.state.worker.import_export("posts.csv", io.BytesIO(b""), {})  # no worker runs: it waits
    page = moderator.get("/").text
    site.state.worker._uploads.discard()
    assert ("on their way" in page, "Nobody is waiting" in page) == (True, False)


def test_the_checklist_follows_the_real_state(client_as, community, tmp_path):
    community.add_posts([POST])
    admin = client_as("admin")
    community.configure(crisis_help="Call 116 123.", crisis_webhook="http://127.0.0.1/untested")
    assert ticked(admin) == []
    community.configure(emergency_help="Call 999.")
    community.accounts.staff.add("Sam", Role.MODERATOR)
    (tmp_path / "leaflet.txt").write_text("Rest helps with fatigue, and so does pacing.")
    community.add_documents(tmp_path / "leaflet.txt")
    assert ticked(admin) == ["/settings#help", "/staff", "/library"]
    community.accounts.staff.remove("Sam")
    assert "/staff" not in ticked(admin)


def test_the_checklist_is_for_admins_below_urgent_flags_and_can_be_dismissed(client_as, community):
    community.add_posts([POST | {"text": "I want to kill myself."}])
    admin = client_as("admin")
    page = admin.get("/").text
    assert page.index("Review this post") < page.index("Finish setting up")
    assert "Finish setting up" not in client_as("moderator").get("/").text
    assert "Finish setting up" not in admin.post("/start/dismiss").text
    admin.post("/settings", data={"show_checklist": ["False", "True"]})
    assert "Finish setting up" in admin.get("/").text
