import re

import pytest

from peerwell.settings import describe_settings

DEMO_MARKERS = {"invented", "demo_seed"}


@pytest.fixture
def admin(client_as):
    return client_as("admin")


def beside(page, name):
    return page.partition(f'id="{name}-about"')[2].partition("</div>")[0]


def test_every_setting_has_a_field_on_some_page(admin):
    pages = admin.get("/settings").text + admin.get("/alerts").text
    named = set(re.findall(r'<(?:input|textarea|select)[^>]* name="(\w+)"', pages))
    assert set(describe_settings()) - named == DEMO_MARKERS


@pytest.mark.parametrize(
    ("name", "typed", "advice"),
    [
        ("waiting_days", "0", "It must be at least 1."),
        ("waiting_days", "a week", "It must be a whole number."),
        ("crisis_help", "", "It must not be empty."),
        ("forum_url", "forum.example.org", "starting with https://"),
        ("site_url", "https://example.org/peerwell", "with no path"),
        ("sensitive_groups", "Nowhere", "No group has the name or id"),
        ("person_requests_per_minute", "1", "at least 60"),
    ],
)
def test_a_slip_is_explained_beside_its_field_and_nothing_is_saved(
    admin, community, name, typed, advice
):
    refused = admin.post("/settings", data={"community_name": "Lupus <b>", name: typed})
    assert refused.status_code == 400
    assert advice in beside(refused.text, name)
    assert 'value="Lupus &lt;b&gt;"' in refused.text
    assert community.settings.community_name == "Your community"


def test_settings_are_saved_but_the_demos_markers_are_not(admin, community):
    typed = {"living_posts_per_week": " 4.5 ", "emergency_terms": "blue lips\r\n\r\n-stroke"}
    page = admin.post("/settings", data=typed | {"invented": "true"}).text
    saved = community.settings
    assert (saved.living_posts_per_week, saved.invented) == (4.5, False)
    assert saved.emergency_terms == "blue lips|-stroke"
    assert "blue lips\n-stroke</textarea>" in page
    assert "Default: 3." in beside(page, "living_posts_per_week")


def test_a_setting_that_the_server_overrides_says_so(admin, monkeypatch):
    monkeypatch.setenv("PEERWELL_WAITING_DAYS", "9")
    assert "PEERWELL_WAITING_DAYS" in beside(admin.get("/settings").text, "waiting_days")


@pytest.mark.parametrize("form", ["/settings", "/alerts/settings"])
def test_the_sites_address_is_answered_at_once_and_until_it_is_changed(admin, client_as, form):
    def visit(host):
        return client_as(None).get("/sign-in", headers={"Host": host})

    assert visit("peerwell.example.org").status_code == 400
    admin.post(form, data={"site_url": "https://Peerwell.example.org/"})
    assert "Secure" in visit("peerwell.example.org").headers["set-cookie"]
    assert "Secure" not in visit("127.0.0.1").headers["set-cookie"]
    assert visit("other.example.org").status_code == 400
    invited = admin.post("/staff/add", data={"name": "Sam", "role": "moderator"})
    assert "https://Peerwell.example.org/sign-in/invitation" in invited.text
    admin.post(form, data={"site_url": ""})
    assert [visit(host).status_code for host in ("peerwell.example.org", "")] == [400, 400]
