"""The members' side, against a stand-in for the forum's sign-in."""

import hmac
import os
import re
import shutil
import threading
import time
from base64 import b64decode, b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from builders import day_post, workspace_holds
from fastapi.routing import iter_route_contexts
from playwright.sync_api import expect, sync_playwright

from peerwell.accounts import member_sessions
from peerwell.errors import InputError
from peerwell.records import NOT_ADVICE, Member
from peerwell.store.merging.merge import merge_records
from peerwell.web.access import rules_of
from peerwell.web.app import create_app
from peerwell.web.members.area import frame_ancestor
from peerwell.web.sessions import csrf_token

SECRET = "a secret of some length"
FORUM = "https://forum.example.org"
NAMES = {"1": "ann", "2": "bob", "3": "cat", "9": "lurker"}
AUTHORS = ("Ann", "dan", "eve", "fay")
MARKUP = "<b id=planted>"


def sign(payload, secret=SECRET):
    return hmac.new(secret.encode(), payload.encode(), "sha256").hexdigest()


def forum_answer(address, member, secret=SECRET, **changes):
    """Where Discourse sends a browser back to: the request's own fields, plus the user's."""
    asked = dict(parse_qsl(urlsplit(address).query))
    assert urlsplit(address).path == "/session/sso_provider"
    assert asked["sig"] == sign(asked["sso"])
    fields = dict(parse_qsl(b64decode(asked["sso"]).decode()))
    user = {"external_id": member, "username": NAMES.get(member), "email": "postbox@example.org"}
    if member is None:  # the forum would show its login form, unless told not to
        assert fields["prompt"] == "none"
        user = {"failed": "true"}
    payload = b64encode(urlencode(fields | user | {"admin": "true"} | changes).encode()).decode()
    query = urlencode({"sso": payload, "sig": sign(payload, secret)})
    return f"{fields['return_sso_url']}?{query}"


def begin(client):
    return client.get("/for-you/sign-in", follow_redirects=False).headers["location"]


def count(community, table):
    return community.database.value(f"SELECT count(*) FROM {table}")


@pytest.fixture
def site(community, monkeypatch):
    monkeypatch.setenv("PEERWELL_CONNECT_SECRET", SECRET)
    community.configure(forum_url=FORUM)
    rows = [
        ("a", "1", "Sleep", "Waking at night"),
        ("b", "2", "Pumps", f"Pump alarms {MARKUP}"),
        ("c", "3", "Food", "Breakfast ideas"),
    ]
    community.add_posts(
        day_post(id_, who, day, group=group, title=title, text=title, url=f"/t/{id_}")
        | {"author_name": NAMES[who]}
        for day, (id_, who, group, title) in enumerate(rows)
    )
    community.add_posts([day_post("d", "2", 3, thread_id="c", text="Oats", url="/t/c/2")])
    return create_app(community)


@pytest.fixture
def member(client_as):
    def sign_in(id_):
        client = client_as(None)
        assert client.get(forum_answer(begin(client), id_)).url.path == "/for-you"
        client.headers["X-CSRF-Token"] = csrf_token(client.cookies["peerwell_member"])
        return client

    return sign_in


def test_the_page_links_to_the_forum_and_records_the_groups_shown(member, community):
    client = member("1")
    page = client.get("/for-you").text
    for heading in ("Threads to", "Questions you", "Groups to", "People to", "A rough guess"):
        assert heading in page
    search = client.get("/for-you", params={"q": "pump alarms"}).text
    for text in (page, search):
        links = re.findall(r'(?:<a [^>]*href|action)="([^"]*)"', text)
        assert f"{FORUM}/t/b" in links
        assert all(link.startswith((FORUM, "/for-you")) for link in links)
        assert MARKUP not in text
    shown = community.database.execute("SELECT member, group_id FROM impressions")
    assert sorted(map(tuple, shown)) == [("1", "Food"), ("1", "Pumps")]
    assert not workspace_holds(community, "postbox")


def test_help_comes_first_in_a_search(member, community):
    page = member("1").get("/for-you", params={"q": "I want to kill myself"}).text
    assert page.index(community.settings.crisis_help) < page.index("<h1>") < page.index(NOT_ADVICE)


@pytest.mark.parametrize("path", ["/for-you?", "/for-you/embed?", "/for-you/embed?prefer=odd&"])
@pytest.mark.parametrize("cookie", ["", "peerwell_member=lapsed"])
def test_help_comes_first_for_someone_who_is_signed_out(client_as, community, path, cookie):
    client = client_as(None, headers={"Cookie": cookie})
    page = client.get(f"{path}q=I+want+to+kill+myself")
    assert page.text.index(community.settings.crisis_help) < page.text.index("<h1>")
    assert "refresh" not in page.headers
    assert community.settings.crisis_help not in client.get(f"{path}q=pumps").text


def test_a_search_is_made_as_the_member(member, community):
    client = member("1")
    with community.database.writing():
        community.database.execute("INSERT INTO blocks (member, other) VALUES ('1', '2')")
    assert "/t/b" not in client.get("/for-you?q=alarms").text
    assert "/t/b" in member("3").get("/for-you?q=alarms").text


def test_someone_who_never_posted_gets_a_page_and_can_opt_out(member, community):
    client = member("9")
    page = client.get("/for-you").text
    assert "Welcome" in page
    assert "Breakfast ideas" in page
    assert "Opt back in" in client.post("/for-you/opt-out").text
    client.post("/for-you/opt-out", data={"undo": True})
    assert community.feedback.restrictions() == []


def test_forms_act_for_the_session_alone_and_can_be_undone(member, community):
    client, dismissal = member("1"), {"kind": "threads", "item": "c", "member": "3"}
    assert "Breakfast" not in client.post("/for-you/dismiss", data=dismissal).text
    assert community.database.column("SELECT member FROM dismissals") == ["1"]
    assert "Breakfast" in client.post("/for-you/dismiss", data=dismissal | {"undo": True}).text
    assert client.post("/for-you/dismiss", data=dismissal | {"item": "gone"}).status_code == 200
    community.feedback.bar("1")
    client.post("/for-you/opt-out?member=3", data={"member": "3", "undo": True})
    assert [(item.member, item.kind) for item in community.feedback.restrictions()] == [
        ("1", "bar")
    ]
    assert "Signed in as <bdi>ann" in client.get("/for-you?id=3&member=3").text


def test_forms_need_the_members_own_token(member):
    client, other = member("1"), member("2").headers["X-CSRF-Token"]
    for token in ("", other):
        for path in ("dismiss", "opt-out", "sign-out"):
            sent = client.post(f"/for-you/{path}", headers={"X-CSRF-Token": token})
            assert sent.status_code == 403


def test_a_member_reaches_nothing_of_the_staffs(member, client_as, site):
    routes = [
        (method, route.path)
        for route in iter_route_contexts(site.routes)
        if any(rule.roles or rule.scopes for rule in rules_of(route))
        for method in route.methods
    ]
    assert ("GET", "/member/preview") in routes
    token = member("1").cookies["peerwell_member"]
    headers = {
        "Cookie": f"peerwell_member={token}; peerwell={token}",
        "X-CSRF-Token": csrf_token(token),
    }
    for extra in ({}, {"Authorization": f"Bearer {token}"}):
        client = client_as(None, headers=headers | extra, follow_redirects=False)
        for route in routes:
            answer = client.request(*route)
            assert answer.status_code == 401 or answer.next_request.url.path == "/sign-in", route


@pytest.mark.parametrize(
    "fault", [{"secret": "another"}, {"nonce": "9999999999-0"}, {"external_id": ""}]
)
def test_a_faulty_answer_is_refused_and_spends_nothing(fault, client_as, community):
    client = client_as(None)
    asked = begin(client)
    assert client.get(forum_answer(asked, "1", **fault)).status_code == 400
    assert client.get("/for-you/return?sso=é&sig=é").status_code == 400
    assert count(community, "member_sessions") == 0
    assert client.get(forum_answer(asked, "1")).status_code == 200


def test_an_answer_works_once_and_only_in_its_own_browser(client_as):
    client, other = client_as(None), client_as(None)
    answer = forum_answer(begin(client), "1")
    cookie = {"Cookie": f"peerwell_nonce={client.cookies['peerwell_nonce']}"}
    assert other.get(answer).status_code == 400
    begin(other)
    assert other.get(answer).status_code == 400
    assert client.get(answer).status_code == 200
    assert client_as(None).get(answer, headers=cookie).status_code == 400


def test_answers_and_sessions_expire(member, client_as, monkeypatch):
    signed_in, slow, now = member("1"), client_as(None), time.time()
    answer = forum_answer(begin(slow), "2")
    monkeypatch.setattr(member_sessions, "time", SimpleNamespace(time=lambda: now + 660))
    assert slow.get(answer).status_code == 400
    assert signed_in.get("/for-you").status_code == 200
    monkeypatch.setattr(member_sessions, "time", SimpleNamespace(time=lambda: now + 16 * 60))
    assert signed_in.get("/for-you").status_code == 403


def test_signing_out_ends_the_session(member, community):
    assert "Continue with your forum account" in member("1").post("/for-you/sign-out").text
    assert count(community, "member_sessions") == 0


def test_an_erased_member_is_signed_out_and_nothing_is_stored_again(member, community):
    client = member("1")
    community.erase("1")
    assert client.get("/for-you").status_code == 403
    nonces = count(community, "spent_nonces")
    page = client.get(forum_answer(begin(client), "1"))
    assert (page.status_code, "erased" in page.text) == (403, True)
    assert count(community, "member_sessions") == count(community, "impressions") == 0
    assert count(community, "spent_nonces") == nonces


def test_an_id_with_anothers_posts_gets_no_page_unless_discourse_gave_it(client_as, community):
    client = client_as(None)
    assert client.get(forum_answer(begin(client), "1", username="zed")).status_code == 403
    merge_records(community.database, [Member("1", "ann", "/u/ann")])
    assert client.get(forum_answer(begin(client), "1", username="zed")).status_code == 200


@pytest.mark.parametrize("id_", ["1", "9"], ids=["has posted", "has not"])
def test_where_authors_are_usernames_nobody_is_promised_anything(client_as, community, id_):
    community.add_posts(day_post(f"n{n}", name, 5, text="Hi") for n, name in enumerate(AUTHORS))
    client = client_as(None)
    page = client.get(forum_answer(begin(client), id_))
    assert (page.status_code, "do not match" in page.text) == (403, True)
    assert "Of 7 authors, 4 cannot be matched" in client_as("admin").get("/members").text


def test_a_member_who_was_erased_by_username_is_told_so(client_as, community):
    community.add_posts([day_post("n", "lurker", 5, text="Hi")])
    community.erase("lurker")
    client = client_as(None)
    assert "has been erased" in client.get(forum_answer(begin(client), "9")).text
    assert count(community, "member_sessions") == 0


def test_an_admin_is_asked_about_a_member_who_may_have_left(client_as, community):
    merge_records(community.database, [Member("1", "anon2027", "/u/anon2027")])
    admin, question = client_as("admin"), "1 member may have left"
    assert question in admin.get("/").text
    assert question not in client_as("moderator").get("/").text
    assert "/member/erase?id=1" in admin.get("/members").text
    assert "anon2027" not in admin.post("/members/keep", data={"member": "1"}).text
    assert question not in admin.get("/").text
    assert community.has_member("1")


def test_only_the_embed_may_be_framed_and_only_by_the_forum(member):
    client = member("1")
    for path, allowed in {"/for-you/embed": FORUM, "/for-you": "'none'", "/": "'none'"}.items():
        policy = client.get(path).headers["content-security-policy"]
        assert policy.endswith(f"frame-ancestors {allowed}")
    assert frame_ancestor("https://example.org:8443/forum") == "https://example.org:8443"
    assert frame_ancestor("") == frame_ancestor("https://*") == "'none'"


def test_a_preview_records_nothing_and_keeps_the_reading_level_private(client_as, community):
    page = client_as("moderator").get("/member/preview?id=1").text
    assert "Groups to try" in page
    assert "Only the member sees this" in page
    assert 'method="post"' not in page
    assert count(community, "impressions") == 0


def test_admins_get_the_snippet_but_not_the_secret(client_as):
    page = client_as("admin").get("/members").text
    assert "http://127.0.0.1/for-you/embed#" in page
    assert SECRET not in page


def test_the_secret_may_be_in_a_file_and_must_be_long(community, tmp_path, monkeypatch):
    path = tmp_path / "secret"
    monkeypatch.setenv("PEERWELL_CONNECT_SECRET_FILE", str(path))
    with pytest.raises(InputError, match="_FILE"):
        create_app(community)
    path.write_text("short\n")
    with pytest.raises(InputError, match="16 characters"):
        create_app(community)
    path.write_text(f"{SECRET}\n")
    assert create_app(community).state.connect_secret == SECRET.encode()


@pytest.fixture
def live_forum(live_site, community):
    """A forum on a loopback port: a page that frames the embed, and the provider's endpoint."""
    forum = SimpleNamespace(user="1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            signing_in = self.path.startswith("/session/")
            self.send_response(302 if signing_in else 200)
            if signing_in:
                self.send_header("Location", forum_answer(self.path, forum.user))
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            source = f"{live_site.url}/for-you/embed#{forum.user}"
            self.wfile.write(f'<iframe src="{source}" width=340 height=600></iframe>'.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        forum.url = f"http://127.0.0.1:{server.server_port}"
        community.configure(forum_url=forum.url)
        yield forum
        server.shutdown()


@pytest.fixture
def page():
    """Chromium, as wide as a phone."""
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        arguments = ["--no-sandbox", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        yield browser.new_page(viewport={"width": 360, "height": 740})


def test_the_embed_in_a_browser(live_forum, page):
    frame = page.frame_locator("iframe")
    page.goto(live_forum.url)
    frame.get_by_text("Continue with your forum account").click()
    expect(page.get_by_text("Signed in as ann")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_text("Back to the forum").click()
    frame.get_by_role("button", name="Breakfast ideas").click()
    frame.get_by_role("button", name="Undo").click()
    frame.get_by_role("link", name="Breakfast ideas").click()
    expect(page).to_have_url(f"{live_forum.url}/t/c")
    live_forum.user = "2"  # someone else sits down at this computer
    page.goto(live_forum.url)
    expect(frame.get_by_text("Continue with your forum account")).to_be_visible()


@pytest.mark.parametrize("framed", [False, True])
def test_a_session_lasts_while_the_forums_does(live_forum, live_site, page, community, framed):
    page.goto(f"{live_site.url}/for-you/sign-in")
    if framed:
        page.goto(live_forum.url)
    view = page.frame_locator("iframe") if framed else page

    def search_later():
        view.get_by_role("searchbox").fill("alarms")
        community.database.execute("UPDATE member_sessions SET expires_at = 0")
        view.get_by_role("button", name="Search").click()

    search_later()
    expect(view.get_by_text("From members")).to_be_visible()
    live_forum.user = None
    search_later()
    expect(view.get_by_text("picked for you")).to_be_visible()
    expect(view.get_by_text("Signed in as")).to_have_count(0)
