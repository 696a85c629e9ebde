import re
import threading
from dataclasses import dataclass

import pytest
from fastapi.testclient import TestClient

from peerwell.accounts.keys import Keys
from peerwell.accounts.staff import Role, Staff
from peerwell.web.accounts.links import sign_in_link
from peerwell.web.addresses import listen, own_address
from peerwell.web.app import create_app, http_server
from peerwell.web.sessions import csrf_token

ADDRESS = "http://127.0.0.1"


def account_for(staff, role):
    return staff.find(f"the {role}") or staff.add(f"the {role}", Role(role))


@pytest.fixture
def site(community):
    return create_app(community)


@pytest.fixture
def client_as(site, community):
    """A client signed in with a role, or signed out for None. It sends its CSRF token."""

    def make(role, **options):
        client = TestClient(site, base_url=ADDRESS, **options)
        if role:
            staff = Staff(community.database)
            link = sign_in_link(staff, account_for(staff, role), ADDRESS)
            client.get(link, follow_redirects=False)
            client.headers["X-CSRF-Token"] = csrf_token(client.cookies["peerwell"])
        return client

    return make


@pytest.fixture
def client_with_key(client_as, community):
    """A client that sends a new API key with the given scopes."""

    def make(*scopes, **options):
        keys = Keys(community.database)
        key = keys.add(f"key {len(keys.all())}", scopes)
        return client_as(None, headers={"Authorization": f"Bearer {key}"}, **options)

    return make


@dataclass
class LiveSite:
    url: str
    staff: Staff

    def sign_in_link(self, role="admin"):
        return sign_in_link(self.staff, account_for(self.staff, role), self.url)


@pytest.fixture
def live_site(site, community):
    """The site on a real loopback port, with its worker running."""
    with listen("127.0.0.1", 0) as listener:
        server = http_server(site)
        live = LiveSite(own_address(listener), Staff(community.database))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield live
        server.should_exit = True
        thread.join()


@pytest.fixture
def form_token():
    """The CSRF token on a page, as a browser would send it back."""

    def read(client, path):
        return re.search(r'name="csrf_token" value="(\w+)"', client.get(path).text)[1]

    return read
