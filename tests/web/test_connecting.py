import hmac
import json
import time

import pytest
from fake_feed import TOKEN, running_feed
from fake_forum import KEY, running_forum, texts
from polling import wait_until

from peerwell.forums.discourse.sync import client as discourse_client
from peerwell.jobs import Worker, worker


@pytest.fixture
def admin(client_as):
    return client_as("admin")


@pytest.fixture
def feed():
    with running_feed() as running:
        running.topic("asks")
        yield running


def test_discourse_is_connected_with_no_variable(community, admin, client_as, monkeypatch):
    monkeypatch.setattr(discourse_client, "FIRST_RETRY_SECONDS", 0.001)
    with running_forum() as forum:
        thread, _ = forum.topic("asthma"), forum.topic("sleep", category=2)
        form = {"kind": "discourse", "field_address": forum.url, "field_user": "system"}
        secrets = {"field_key": "a-wrong-key", "field_webhook_secret": "hush-hush"}
        refused = admin.post("/connect/check", data=form | secrets)
        assert refused.status_code == 400
        assert "the API key" in refused.text
        assert f'value="{forum.url}"' in refused.text
        checked = admin.post("/connect/check", data=form | {"field_key": KEY})
        assert "Private, so it stays out" in checked.text
        assert community.sync.kind == ""
        slip = admin.post("/connect/save", data=form | {"board": ["1"], "minutes": "-1"})
        assert (slip.status_code, slip.text.count(" checked")) == (400, 1)
        saved = admin.post("/connect/save", data=form | {"board": ["1", "3"], "minutes": "15"})
        community.sync.run()
        assert (texts(community), community.settings.sync_minutes) == ({"asthma"}, 15)

        body = json.dumps(forum.event(forum.reply(thread, "at once"))).encode()
        signature = f"sha256={hmac.new(b'hush-hush', body, 'sha256').hexdigest()}"
        headers = {"X-Discourse-Event-Signature": signature, "X-Discourse-Event": "post_created"}
        client_as(None).post("/webhooks/discourse", content=body, headers=headers)
        assert texts(community) == {"asthma", "at once"}
    later = [admin.get(path) for path in ("/connect?kind=discourse", "/data", "/audit")]
    for page in (refused, checked, slip, saved, *later):
        assert not any(secret in page.text for secret in (KEY, *secrets.values()))


def test_a_feeds_address_is_shown_again_unless_it_holds_a_token(community, admin, feed):
    slip = admin.post("/connect/check", data={"kind": "feed", "field_address": f"{feed.url}/fed"})
    assert f'value="{feed.url}/fed"' in slip.text
    feed.token = TOKEN
    form = {"kind": "feed", "field_address": f"{feed.address}?token={TOKEN}"}
    pages = [admin.post("/connect/check", data=form)]
    pages.append(admin.post("/connect/save", data=form | {"field_address": "", "board": "1"}))
    community.sync.run()
    pages += [admin.get(path) for path in ("/connect?kind=feed", "/audit", "/")]
    assert "asks" in pages[-1].text
    assert not any(TOKEN in page.text for page in pages)
    for _ in range(2):
        assert "Connect your forum" in admin.post("/connect/disconnect").text


def test_today_says_when_a_feed_hides_replies(community, admin, feed):
    feed.shape = "plain"
    community.sync.connect("feed", {"address": feed.address})
    community.sync.run()
    today = admin.get("/").text
    assert "feed does not show the replies to 1 recent thread" in today
    assert "Nobody is waiting" not in today


def test_a_routine_sync_is_a_job_only_if_it_fails(community, admin, feed, monkeypatch):
    monkeypatch.setattr(worker, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(worker, "run_in_child", lambda *_: None)
    community.sync.connect("feed", {"address": feed.address})
    assert community.settings.sync_minutes < 1
    community.configure(sync_minutes=0.001)
    server = Worker(community)
    server.start()
    try:
        wait_until(lambda: community.sync.synced_at and not server.syncing)
        first = server.latest("sync")
        feed.topic("later", at=time.time())
        wait_until(lambda: "later" in texts(community))
        assert server.latest("sync") == first
        feed.fault = 500, b""
        wait_until(lambda: "status 500" in server.latest("sync").message)
        wait_until(lambda: "Reading the forum did not finish" in admin.get("/").text)
        feed.fault = None
        wait_until(lambda: server.latest("sync").state == "done")
        assert "did not finish" not in admin.get("/").text
    finally:
        server.stop()
