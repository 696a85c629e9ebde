from builders import post, workspace_holds

from peerwell.store.keys import Scope
from peerwell.store.staff import Role


def test_an_admin_erases_a_member_after_confirming(community, client_as):
    community.add_posts([post("1", "zelda", 0, text="My wombat hurts")])
    admin = client_as(Role.ADMIN)
    assert "/member/erase" not in client_as(Role.MODERATOR).get("/member?id=zelda").text
    assert "/member/erase?id=zelda" in admin.get("/member?id=zelda").text
    assert "cannot be undone" in admin.get("/member/erase?id=zelda").text
    assert community.has_member("zelda")
    assert "is erased" in admin.post("/member/erase", data={"member": "zelda"}).text
    assert "/member/erase" in admin.get("/audit").text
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
