import json

import pytest
from typer.testing import CliRunner

from peerwell.accounts.keys import Keys
from peerwell.accounts.passwords import Passwords
from peerwell.accounts.staff import Staff
from peerwell.cli.app import app
from peerwell.errors import InputError, NotFoundError


@pytest.fixture
def run(community):
    def invoke(*words, stdin=None):
        arguments = ["-w", str(community.folder), *words]
        return CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False).stdout

    return invoke


def test_an_account_from_start_to_end(run, community):
    staff = Staff(community.database)
    staff.save_site_address("https://help.example")
    address, token = run("staff", "add", "Ines").strip().split("/sign-in/invitation?token=")
    assert (address, staff.use_link(token).name) == ("https://help.example", "Ines")

    run("staff", "password", "ines", stdin=" four words and spaces \r\n")
    assert Passwords(community.database).check("Ines", " four words and spaces ", "here")
    listed = json.loads(run("staff", "list", "--json"))
    assert listed == [{"name": "Ines", "role": "moderator", "password": True}]
    assert "moderator" in run("staff", "list")

    run("staff", "remove", "Ines")
    with pytest.raises(NotFoundError, match="no staff account"):
        run("staff", "link", "Ines")


def test_the_default_link_is_an_admins_even_if_owner_is_taken(run, community):
    run("staff", "add", "owner", "--role", "labeller")
    token = run("staff", "link").strip().partition("=")[2]
    assert Staff(community.database).use_link(token).role == "admin"


@pytest.mark.parametrize("name", [" ", "a" * 81, "bell\a"])
def test_an_unusable_name_is_refused(run, name):
    with pytest.raises(InputError, match="Give a name"):
        run("staff", "add", name)


def test_a_key_from_start_to_end(run, community):
    key = run("keys", "add", "forum", "--scope", "posts", "--scope", "search").strip()
    assert Keys(community.database).find(key).scopes == ("search", "posts")
    assert json.loads(run("keys", "list", "--json"))[0]["scopes"] == ["search", "posts"]
    assert "search, posts" in run("keys", "list")
    with pytest.raises(InputError, match="already"):
        run("keys", "add", "Forum", "--scope", "jobs")
    run("keys", "revoke", "forum")
    assert Keys(community.database).find(key) is None
