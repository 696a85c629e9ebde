import re
import time
from types import SimpleNamespace

import pytest
from argon2 import PasswordHasher, profiles
from builders import stored_bytes

from peerwell.accounts import passwords
from peerwell.accounts import staff as staff_store
from peerwell.accounts.keys import Keys
from peerwell.accounts.staff import Role, Staff
from peerwell.web.accounts.links import invitation_link, sign_in_link

PASSWORD = "café by the harbour"
NEW = {"password": "another long phrase", "again": "another long phrase"}


@pytest.fixture
def staff(community, site, monkeypatch):
    monkeypatch.setattr(passwords, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))
    staff = Staff(community.database)
    site.state.community.accounts.passwords.set(staff.add("Zoë", Role.MODERATOR), PASSWORD)
    return staff


@pytest.fixture
def submit(form_token):
    def post(client, page, action, **fields):
        return client.post(action, data={"csrf_token": form_token(client, page)} | fields)

    return post


@pytest.fixture
def sign_in(staff, client_as, submit):
    def attempt(name="Zoë", password=PASSWORD, client=None, **fields):
        client = client or client_as(None)
        return submit(client, "/sign-in", "/sign-in", name=name, password=password, **fields)

    return attempt


def signed_in(client):
    return client.get("/account").url.path == "/account"


def secret_on(response):
    return re.search(r'class="secret">(.*?)<', response.text)[1]


def test_signing_in_forgives_case_and_composition_and_changes_the_cookie(sign_in, client_as):
    client = client_as(None)
    client.get("/sign-in")
    before = client.cookies["peerwell"]
    sign_in(" ZOE\u0308 ", "cafe\u0301 by the harbour", client)
    assert signed_in(client)
    assert client.cookies["peerwell"] != before


def test_wrong_names_and_passwords_look_alike(sign_in, staff):
    staff.add("linked", Role.ADMIN)
    for name, password in ("Zoë", "wrong"), ("nobody", PASSWORD), ("linked", ""):
        response = sign_in(name, password)
        assert response.status_code == 400
        assert "do not match" in response.text


def test_signing_in_returns_to_the_wanted_page_but_never_another_site(sign_in, client_as):
    wanted = client_as(None).get("/search?q=a%26b").url.params["next"]
    assert sign_in(next=wanted).url == "http://127.0.0.1/search?q=a%26b"
    for elsewhere in "//other.example", "https://other.example", "/\\other.example", "/\t/other":
        assert sign_in(next=elsewhere).url == "http://127.0.0.1/"


@pytest.mark.parametrize("names", [["zoë"] * 5, [f"guess {n}" for n in range(20)]])
def test_guessing_is_limited_by_name_and_by_address_for_a_while(sign_in, monkeypatch, names):
    assert {sign_in(name, "wrong").status_code for name in names} == {400}
    assert sign_in().status_code == 429
    later = time.monotonic() + passwords.ATTEMPT_WINDOW_SECONDS
    monkeypatch.setattr(passwords, "time", SimpleNamespace(monotonic=lambda: later))
    assert sign_in().status_code == 200


def test_a_link_works_once(staff, client_as):
    link = sign_in_link(staff, staff.owner(), "")
    first, second = client_as(None), client_as(None)
    assert first.get(link).url.path == "/"
    assert "used or has expired" in second.get(link).text
    assert not signed_in(second)


def test_links_and_sessions_expire(staff, client_as, monkeypatch):
    link, client = sign_in_link(staff, staff.owner(), ""), client_as("admin")
    clock = SimpleNamespace(time=lambda: time.time() + 31 * 60)
    monkeypatch.setattr(staff_store, "time", clock)
    assert client_as(None).get(link).status_code == 400
    assert signed_in(client)
    clock.time = lambda: time.time() + 12 * 3600
    assert not signed_in(client)


def test_signing_out_ends_the_session_on_the_server(client_as):
    client = client_as("admin")
    copy = client_as(None, cookies=dict(client.cookies))
    assert signed_in(copy)
    client.post("/sign-out")
    assert not signed_in(copy)


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(sign_in, client_as, submit):
    here, there = client_as(None), client_as(None)
    sign_in(client=here)
    sign_in(client=there)

    def change(**fields):
        return submit(here, "/account", "/account/password", **fields).text

    assert "not your current" in change(current="wrong", **NEW)
    assert "differ" in change(current=PASSWORD, password=NEW["password"], again="other")
    assert "12 to 200" in change(current=PASSWORD, password="short", again="short")
    assert "is saved" in change(current=PASSWORD, **NEW)
    assert (signed_in(here), signed_in(there)) == (True, False)
    assert (sign_in().status_code, sign_in(password=NEW["password"]).status_code) == (400, 200)


def test_an_invitation_survives_a_preview_and_replaces_a_forgotten_password(
    staff, sign_in, client_as, submit
):
    link, client = invitation_link(staff, staff.named("zoë"), ""), client_as(None)
    client_as(None).get(link)
    submit(client, link, "/sign-in/invitation", token=link.partition("=")[2])
    assert "is saved" in submit(client, "/account", "/account/password", **NEW).text
    assert "not your current" in submit(client, "/account", "/account/password", **NEW).text


def test_an_admin_adds_and_removes_staff(client_as, staff):
    admin, moderator = client_as("admin"), client_as("moderator")
    added = admin.post("/staff/add", data={"name": "<b>Ines</b>", "role": "labeller"})
    assert "<b>" not in added.text
    assert staff.use_link(secret_on(added).partition("=")[2]).role == "labeller"
    assert "already" in admin.post("/staff/add", data={"name": "ZOË", "role": "admin"}).text
    assert "only admin" in admin.post("/staff/remove", data={"name": "the admin"}).text
    admin.post("/staff/remove", data={"name": "the moderator"})
    assert not signed_in(moderator)


def test_a_key_is_shown_once_and_works_until_it_is_revoked(client_as):
    admin = client_as("admin")
    assert "at least one scope" in admin.post("/staff/keys/add", data={"name": "forum"}).text
    key = secret_on(admin.post("/staff/keys/add", data={"name": "forum", "scopes": ["jobs"]}))
    program = client_as(None, headers={"Authorization": f"Bearer {key}"})
    assert key not in admin.get("/staff").text
    assert program.get("/api/v1/jobs").status_code == 200
    admin.post("/staff/keys/revoke", data={"name": "forum"})
    assert program.get("/api/v1/jobs").status_code == 401


def test_no_secret_is_stored_as_it_is(community, staff, client_as):
    secrets = [
        PASSWORD,
        client_as("admin").cookies["peerwell"],
        sign_in_link(staff, staff.owner(), "").partition("=")[2],
        Keys(community.database).add("forum", ["search"]),
    ]
    stored = stored_bytes(community.folder)
    assert b"$argon2id$" in stored
    assert [secret for secret in secrets if secret.encode() in stored] == []


def test_a_new_link_stops_the_accounts_earlier_one(staff, client_as):
    zoe, other = staff.named("Zoë"), staff.add("Ines", Role.ADMIN)
    links = [sign_in_link(staff, account, "http://127.0.0.1") for account in (zoe, other, zoe)]
    clients = [client_as(None) for _ in links]
    for client, link in zip(clients, links, strict=True):
        client.get(link)
    assert list(map(signed_in, clients)) == [False, True, True]
