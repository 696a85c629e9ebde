"""Every route, with every role, every key scope, and neither."""

import pytest
from fastapi import APIRouter
from fastapi.routing import iter_route_contexts

from peerwell.accounts.keys import Scope
from peerwell.accounts.staff import Role
from peerwell.web.app import include_guarded

ADMINS = {"admin"}
READERS = {"admin", "moderator"}
STAFF = set(Role)
MEMBERS = {"member"}  # test_members.py tries every route as one
KEYS = {f"key:{scope}" for scope in Scope}
EVERYONE = STAFF | KEYS | {"nobody"}

ADMITTED = {
    "GET /": READERS,
    "GET /review": READERS,
    "POST /review/decide": READERS,
    "POST /review/decide-many": READERS,
    "POST /review/undo-many": READERS,
    "POST /review/flag": READERS,
    "POST /review/release": READERS,
    "POST /review/undo": READERS,
    "GET /urgent": READERS,
    "POST /urgent/take": READERS,
    "GET /alerts": ADMINS,
    "POST /alerts/contacts/add": ADMINS,
    "POST /alerts/contacts/remove": ADMINS,
    "POST /alerts/contacts/move": ADMINS,
    "POST /alerts/contacts/digest": ADMINS,
    "POST /alerts/channels/add": ADMINS,
    "POST /alerts/channels/remove": ADMINS,
    "POST /alerts/channels/test": ADMINS,
    "POST /alerts/mail": ADMINS,
    "POST /alerts/settings": ADMINS,
    "POST /alerts/webhook": ADMINS,
    "GET /overview": READERS,
    "GET /search": READERS,
    "GET /document": READERS,
    "GET /thread": READERS,
    "GET /thread/answers": READERS,
    "GET /member": READERS,
    "GET /member/preview": READERS,
    "GET /members": ADMINS,
    "POST /members/keep": ADMINS,
    "GET /for-you": MEMBERS,
    "GET /for-you/embed": EVERYONE,
    "GET /for-you/sign-in": EVERYONE,
    "GET /for-you/return": EVERYONE,
    "POST /for-you/dismiss": MEMBERS,
    "POST /for-you/opt-out": MEMBERS,
    "POST /for-you/sign-out": MEMBERS,
    "GET /groups": READERS,
    "GET /group": READERS,
    "GET /group/strengths": READERS,
    "GET /vitality": READERS,
    "GET /vitality/risks": READERS,
    "GET /vitality/table.csv": READERS,
    "GET /vitality/report.html": READERS,
    "GET /report": READERS,
    "GET /report.html": READERS,
    "GET /mentions": READERS,
    "GET /mentions/rates.csv": READERS,
    "POST /mentions/count": ADMINS,
    "GET /labelling": STAFF,
    "GET /labelling/item": STAFF,
    "GET /labelling/answers": STAFF,
    "POST /labelling/answer": STAFF,
    "POST /labelling/undo": STAFF,
    "POST /labelling/restore": STAFF,
    "GET /labelling/status": ADMINS,
    "POST /labelling/create": ADMINS,
    "POST /labelling/extend": ADMINS,
    "POST /labelling/export": ADMINS,
    "GET /labelling/remove": ADMINS,
    "POST /labelling/remove": ADMINS,
    "GET /themes": READERS,
    "POST /themes/rename": ADMINS,
    "POST /themes/hide": ADMINS,
    "GET /topics": READERS,
    "POST /topics/fit": ADMINS,
    "GET /proof": READERS,
    "POST /proof/run": ADMINS,
    "GET /thread/ask": READERS,
    "POST /thread/ask": READERS,
    "POST /thread/asked": READERS,
    "GET /opt-out": set(),  # only a member's own link opens it
    "POST /opt-out": set(),
    "GET /connect": ADMINS,
    "GET /connect/progress": ADMINS,
    "POST /connect/check": ADMINS,
    "POST /connect/save": ADMINS,
    "POST /connect/interval": ADMINS,
    "POST /connect/sync": ADMINS,
    "POST /connect/disconnect": ADMINS,
    "GET /acting": ADMINS,
    "POST /acting/connect": ADMINS,
    "POST /acting/disconnect": ADMINS,
    "POST /acting/flags": ADMINS,
    "POST /acting/messages": ADMINS,
    "POST /acting/seen": ADMINS,
    "POST /member/shown": READERS,
    "POST /member/dismiss": READERS,
    "POST /member/opt-out": READERS,
    "POST /member/bar": READERS,
    "GET /member/erase": ADMINS,
    "POST /member/erase": ADMINS,
    "GET /audit": ADMINS,
    "POST /group/sensitive": ADMINS,
    "GET /api": READERS,
    "GET /health": EVERYONE,
    "GET /static": EVERYONE,
    "GET /sign-in": EVERYONE,
    "POST /sign-in": EVERYONE,
    "GET /sign-in/link": EVERYONE,
    "GET /sign-in/invitation": EVERYONE,
    "POST /sign-in/invitation": EVERYONE,
    "POST /sign-out": STAFF,
    "GET /account": STAFF,
    "POST /account/password": STAFF,
    "GET /staff": ADMINS,
    "POST /staff/add": ADMINS,
    "POST /staff/link": ADMINS,
    "POST /staff/remove": ADMINS,
    "POST /staff/keys/add": ADMINS,
    "POST /staff/keys/revoke": ADMINS,
    "GET /screens": ADMINS,
    "POST /screens/add": ADMINS,
    "GET /screen": ADMINS,
    "GET /screen/preview": ADMINS,
    "POST /screen/examples": ADMINS,
    "POST /screen/marks": ADMINS,
    "POST /screen/sensitivity": ADMINS,
    "POST /screen/on": ADMINS,
    "POST /screen/off": ADMINS,
    "POST /screen/remove": ADMINS,
    "GET /data": ADMINS,
    "GET /data/jobs": ADMINS,
    "GET /import": ADMINS,
    "POST /import": ADMINS,
    "GET /import/progress": ADMINS,
    "POST /import/preview": ADMINS,
    "POST /import/confirm": ADMINS,
    "POST /import/cancel": ADMINS,
    "POST /import/undo": ADMINS,
    "GET /glossary": READERS,
    "POST /glossary/add": ADMINS,
    "POST /glossary/remove": ADMINS,
    "GET /library": READERS,
    "GET /library/collection": READERS,
    "POST /library/add": ADMINS,
    "POST /library/add-site": ADMINS,
    "POST /library/refresh-site": ADMINS,
    "POST /library/remove-site": ADMINS,
    "POST /library/remove-collection": ADMINS,
    "POST /library/remove-document": ADMINS,
    "POST /data/missing": ADMINS,
    "POST /data/forget": ADMINS,
    "POST /data/members": ADMINS,
    "POST /data/backup": ADMINS,
    "POST /data/erasures": ADMINS,
    "POST /member/data": ADMINS,
    "GET /settings": ADMINS,
    "POST /settings": ADMINS,
    "GET /start": ADMINS,
    "GET /start/progress": READERS,
    "POST /start/dismiss": ADMINS,
    "POST /webhooks/discourse": set(),  # only the forum's signature opens it
    "GET /api/v1/openapi.json": READERS | KEYS,
    "GET /api/v1/search": READERS | {"key:search"},
    "GET /api/v1/suggestions/threads": READERS | {"key:suggest"},
    "GET /api/v1/suggestions/groups": READERS | {"key:suggest"},
    "GET /api/v1/suggestions/people": READERS | {"key:suggest"},
    "GET /api/v1/suggestions/answerers": READERS | {"key:suggest"},
    "GET /api/v1/ready-answers": READERS | {"key:search"},
    "GET /api/v1/suggestions/related-groups": READERS | {"key:suggest"},
    "POST /api/v1/impressions": READERS | {"key:feedback"},
    "GET /api/v1/suggestions/helpers": READERS | {"key:suggest"},
    "GET /api/v1/help-requests/outcomes": READERS | {"key:feedback"},
    "POST /api/v1/help-requests": READERS | {"key:feedback"},
    "POST /api/v1/dismissals": READERS | {"key:feedback"},
    "POST /api/v1/opt-outs": READERS | {"key:feedback"},
    "POST /api/v1/bars": READERS | {"key:bars"},
    "GET /api/v1/restrictions": READERS | {"key:bars"},
    "GET /api/v1/waiting": READERS | {"key:waiting"},
    "POST /api/v1/posts": ADMINS | {"key:posts"},
    "GET /api/v1/jobs": ADMINS | {"key:jobs"},
}


def routes_of(site):
    return [
        f"{method} {route.path}"
        for route in iter_route_contexts(site.routes)
        for method in route.methods or ["GET"]
    ]


def is_refused(route, response):
    assert response.status_code < 500, route
    sent_to = response.headers.get("location", "").partition("?")[0]
    if route == "POST /sign-out":  # which leads to the sign-in page when it works, too
        return "set-cookie" not in response.headers
    return (
        response.status_code in (401, 403)
        or sent_to == "/sign-in"
        or (route == "GET /" and sent_to == "/labelling")
    )


def test_every_route_has_an_expectation(site):
    assert sorted(routes_of(site)) == sorted(ADMITTED)


@pytest.mark.parametrize("caller", sorted(EVERYONE))
def test_each_caller_reaches_its_own_routes_and_no_others(
    caller, site, client_as, client_with_key, form_token
):
    if caller in KEYS:
        client = client_with_key(caller.removeprefix("key:"))
    else:
        client = client_as(caller if caller in STAFF else None)
    if caller not in STAFF:
        client.headers["X-CSRF-Token"] = form_token(client, "/sign-in")
    reached = set()
    for route in sorted(routes_of(site), key=lambda route: route == "POST /sign-out"):
        method, path = route.split()
        path = "/static/icon.svg" if path == "/static" else path
        if not is_refused(route, client.request(method, path, follow_redirects=False)):
            reached.add(route)
    assert reached == {route for route, callers in ADMITTED.items() if caller in callers}


def test_every_write_needs_the_csrf_token(site, client_as):
    client = client_as("admin")
    own = client.headers.pop("X-CSRF-Token")
    other = client_as("admin").headers["X-CSRF-Token"]
    for path in [route.split()[1] for route in routes_of(site) if not route.startswith("GET")]:
        for sent in (
            {},
            {"data": {"csrf_token": "é"}},
            {"data": {"csrf_token": other}},
            {"data": {"csrf_token": own}, "headers": {"Sec-Fetch-Site": "same-site"}},
        ):
            assert client.post(path, **sent).status_code == 403, (path, sent)
    assert client.post("/settings", data={"csrf_token": own}).status_code == 200


def test_a_route_without_a_rule_cannot_be_added(site):
    router = APIRouter()
    router.get("/forgotten")(lambda: "secret")
    with pytest.raises(TypeError, match="/forgotten needs a rule"):
        include_guarded(site, [router])


def test_a_labeller_lands_on_the_labelling_page(client_as):
    assert client_as("labeller").get("/").url.path == "/labelling"
