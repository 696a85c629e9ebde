"""The Themes page. It lies here to share the forum."""

from fastapi.testclient import TestClient

from peerwell.accounts.staff import Role, Staff
from peerwell.web.accounts.links import sign_in_link
from peerwell.web.app import create_app
from peerwell.web.sessions import csrf_token

ADDRESS = "http://127.0.0.1"


def test_an_admin_reads_renames_and_hides(community, forum):
    staff, client = Staff(community.database), TestClient(create_app(community), base_url=ADDRESS)
    client.get(sign_in_link(staff, staff.add("the admin", Role("admin")), ADDRESS))
    client.headers["X-CSRF-Token"] = csrf_token(client.cookies["peerwell"])
    assert "No public posts yet" in client.get("/themes").text
    forum.add("foot care", [3])
    assert "Too few threads" in client.get("/themes").text
    forum.fill()
    forum.add(forum.new, range(14))
    assert "Finding the themes" in client.get("/themes").text
    theme = community.themes()[0].id
    page = client.get("/themes").text
    assert page.index("Insulin shortage") < page.index("Most asked") < page.index("Foot care")
    assert "Human Phenotype Ontology" in page
    page = client.post("/themes/rename", data={"theme": theme, "name": "<b>Stock</b>"}).text
    assert "&lt;b&gt;Stock" in page
    assert "No subject has grown" in client.post("/themes/hide", data={"theme": theme}).text
    assert "Rising</span>" in client.post("/themes/hide", data={"theme": theme, "undo": 1}).text
    log = client.get("/audit").text
    assert "Renamed a theme" in log
    assert "Hid a theme" in log
