from builders import START, post, workspace_holds
from fastapi.routing import iter_route_contexts

from peerwell.accounts.keys import Scope
from peerwell.accounts.staff import Role
from peerwell.rights.audit_log import described


def test_an_admin_erases_a_member_after_confirming(community, client_as):
    community.add_posts([post("1", "zelda", 0, text="My wombat hurts")])
    admin = client_as(Role.ADMIN)
    assert "/member/erase" not in client_as(Role.MODERATOR).get("/member?id=zelda").text
    assert "/member/erase?id=zelda" in admin.get("/member?id=zelda").text
    assert "cannot be undone" in admin.get("/member/erase?id=zelda").text
    assert community.has_member("zelda")
    assert "is erased" in admin.post("/member/erase", data={"member": "zelda"}).text
    again = admin.post("/member/erase", data={"member": "zelda"}).text  # as a reload sends it
    assert "was erased already" in again
    assert "What may remain" in again
    assert admin.get("/audit").text.count("Erased a member.") == 1
    assert [entry.actor for entry in community.rights.audit()] == ["the admin"]
    assert not workspace_holds(community, "zelda")


def test_changes_are_logged_without_words(community, client_as, client_with_key):
    program, moderator = client_with_key(Scope.POSTS, Scope.BARS), client_as(Role.MODERATOR)
    program.post("/api/v1/posts", json=[post("1", "ann", 0, text="My wombat hurts")])
    program.post("/api/v1/bars", json={"member": "ann"})
    moderator.post("/member/bar", data={"member": "ann", "undo": "True"})
    moderator.post("/member/bar", data={"member": "nobody"})
    moderator.get("/search?q=wombat")
    assert [(e.actor.startswith("key "), e.action, e.target) for e in community.rights.audit()] == [
        (False, "/member/bar (undo)", "ann"),
        (True, "/api/v1/bars", "ann"),
        (True, "/api/v1/posts", ""),
    ]


def test_the_log_says_what_was_decided(community, client_as):
    community.add_posts([post("1", "ann", 0, text="Hello")])
    admin = client_as(Role.ADMIN)
    admin.post("/review/flag", data={"post": "1", "kind": "eating_disorder"})
    [flag] = community.database.column("SELECT id FROM flags")
    for decision in ("clear", "confirm"):
        admin.post("/review/decide", data={"flag": flag, "decision": decision})
    admin.post("/member/bar", data={"member": "ann", "undo": "True"})
    page = admin.get("/audit").text
    told = ["Undid this: barred a member", "Confirmed a flag", "Cleared a flag", "Flagged a post"]
    assert sorted(told, key=page.index) == told
    assert "/review/decide" not in page


def test_every_change_by_staff_has_a_sentence(site):
    paths = {
        route.path
        for route in iter_route_contexts(site.routes)
        if getattr(route, "methods", None)
        and route.methods - {"GET", "HEAD"}
        and not route.path.startswith(("/for-you", "/webhooks"))
    }
    assert len(paths) > 30
    assert [path for path in paths if "/" in described(START, "Ines", path, "").sentence] == []
