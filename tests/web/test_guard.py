import asyncio
import logging

import pytest
from fastapi.testclient import TestClient

from peerwell.accounts.staff import Staff
from peerwell.errors import InputError
from peerwell.web.accounts.links import sign_in_link
from peerwell.web.addresses import clean_address
from peerwell.web.app import create_app


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("LOCALHOST", 200),
        ("[::1]:8000", 200),
        ("localhost:99999", 200),
        ("other.example", 400),
        ("localhost.other.example", 400),
        ("localhost:80@other.example", 400),
        ("", 400),
    ],
)
def test_only_known_hosts_are_answered(client_as, host, status):
    assert client_as(None).get("/sign-in", headers={"Host": host}).status_code == status


def test_a_proxys_address_is_answered_and_makes_the_cookie_secure(community):
    client = TestClient(create_app(community, "https://help.example"), "http://help.example")
    cookie = client.get("/sign-in").headers["set-cookie"]
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))


@pytest.mark.parametrize(
    "url", ["help.example", "https://a.example/site", "https://a:b", "ftp://a"]
)
def test_a_bad_public_address_is_refused(url):
    with pytest.raises(InputError, match="will not do"):
        clean_address(url)


@pytest.mark.parametrize(
    "path", ["/", "/missing", "/static/missing", "/api/v1/jobs", "/search?q=a"]
)
def test_replies_carry_the_security_headers_even_after_a_fault(
    client_as, community, monkeypatch, path
):
    monkeypatch.setattr(community, "search", lambda *_, **__: 1 / 0)
    community.add_posts([{"author": "a", "created_at": "2024-01-01", "text": "a"}])
    response = client_as("admin", raise_server_exceptions=False).get(path)
    assert response.headers["content-security-policy"].startswith("default-src 'self';")
    assert "unsafe" not in response.headers["content-security-policy"]
    assert response.headers["cache-control"] == ("no-cache" if "static" in path else "no-store")
    assert (response.status_code == 500) == ("search" in path)
    assert "ZeroDivision" not in response.text


def post_endlessly(site, path, headers):
    """The status, and how much was read, of a body with no stated length and no end."""
    read, sent = 0, []

    async def receive():
        nonlocal read
        read += 1024
        return {"type": "http.request", "body": b"a" * 1024, "more_body": True}

    async def send(message):
        sent.append(message)

    headers = {"host": "localhost", "content-type": "application/x-www-form-urlencoded"} | headers
    scope = {
        "type": "http",
        "method": "POST",
        "path": path,
        "query_string": b"",
        "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
    }
    asyncio.run(site(scope, receive, send))
    return sent[0]["status"], read


def test_no_large_body_is_read_from_a_caller_who_may_not_send_one(site, client_as):
    moderator = {"cookie": f"peerwell={client_as('moderator').cookies['peerwell']}"}
    assert post_endlessly(site, "/import", {}) == (303, 0)
    assert post_endlessly(site, "/api/v1/posts", {}) == (401, 0)
    assert post_endlessly(site, "/import", moderator) == (403, 0)
    assert post_endlessly(site, "/sign-in", {}) == (413, 65 * 1024)
    assert post_endlessly(site, "/sign-in", {"content-length": "70000"}) == (413, 0)


def test_an_upload_past_the_limit_is_refused_before_it_is_read(site, client_as):
    admin = {"cookie": f"peerwell={client_as('admin').cookies['peerwell']}"}
    too_long = {"content-length": str(4 * 1024**3 + 1)}
    assert post_endlessly(site, "/import", admin | too_long) == (413, 0)


def test_the_access_log_has_neither_tokens_nor_queries(client_as, community, caplog):
    staff = Staff(community.database)
    client = client_as(None)
    with caplog.at_level(logging.INFO, "peerwell.access"):
        client.get(sign_in_link(staff, staff.owner(), ""), follow_redirects=False)
        client.get("/search?q=insulin")
    assert caplog.messages == ["303 GET /sign-in/link -", "200 GET /search owner"]


def test_a_poll_whose_session_has_ended_sends_the_whole_page_to_sign_in(client_as):
    response = client_as(None).get("/data/jobs", headers={"HX-Request": "true"})
    assert (response.status_code, response.headers["hx-redirect"]) == (401, "/sign-in")
