"""From a post to a real mailbox, and on to the next contact."""

import hmac
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import pairwise

import httpx2
import pytest
from builders import post
from fake_forum import now
from killing import kill_during
from polling import wait_until

import peerwell
from peerwell.errors import InputError
from peerwell.forums.discourse.sync.client import ForumError
from peerwell.safety.alerts import courier, digest, queue
from peerwell.settings import Settings

CRISIS = "I want to kill myself."


def crisis(community, *ids):
    community.add_posts([post(id_, "annabel", 0, text=CRISIS) for id_ in ids])


def settle(community):
    wait_until(lambda: not queue.owed_channels(community.database))


def an_hour_passes(community):
    settle(community)
    queue.escalate(community.database, time.time() + 3600)
    community.alerts.wake()
    settle(community)


@contextmanager
def server_then_killed(folder):
    command = [sys.executable, "-m", "peerwell", "-w", folder, "serve", "--port", "0"]
    environment = os.environ | {"PEERWELL_DISCOURSE_WEBHOOK_SECRET": "shared"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield next(it for it in process.stdout if it.startswith("http")).partition("/sign")[0]
        finally:
            process.kill()


def announce(site, forum, post_id):
    body = json.dumps(forum.event(post_id)).encode()
    headers = {
        "X-Discourse-Event": "post_created",
        "X-Discourse-Event-Signature": f"sha256={hmac.new(b'shared', body, 'sha256').hexdigest()}",
    }
    url = f"{site}/webhooks/discourse"
    httpx2.post(url, content=body, headers=headers, trust_env=False, timeout=60).raise_for_status()


def test_an_ignored_crisis_reaches_the_second_contact_across_a_kill(tmp_path, forum, mailbox):
    topic = forum.topic("question")
    with peerwell.Community(tmp_path) as community:
        mailbox.give_to(community, "sam", "kit")
        community.sync.run(address=forum.url)
        community.configure(alert_minutes=0.1, sync_minutes=0)
    with server_then_killed(tmp_path) as site:
        announce(site, forum, forum.reply(topic, CRISIS, at=now()))
        [first] = wait_until(lambda: mailbox.of("sam"))
    assert mailbox.of("kit") == []
    assert first["Subject"] == "Peerwell: Possible crisis"
    assert f"{site}/urgent" in first.get_content()
    assert not any(word in str(first) + first.get_content() for word in ("kill", "user2", "About"))
    with server_then_killed(tmp_path):
        [second] = wait_until(lambda: mailbox.of("kit"))
    assert second["Subject"] == first["Subject"]


def test_a_kill_while_sending_loses_nothing(tmp_path, forum, mailbox):
    topic = forum.topic("question")
    with peerwell.Community(tmp_path) as community:
        mailbox.give_to(community, "sam")
        community.sync.run(address=forum.url)
    forum.reply(topic, CRISIS, at=now())
    kill_during(tmp_path, "sync", at="peerwell.safety.alerts.transport:deliver")
    assert mailbox.messages == []
    for _ in range(2):
        peerwell.Community(tmp_path).close()
    assert len(mailbox.messages) == 1


def test_contacts_are_told_in_order_then_all_reminded_until_one_takes_it(
    community, mailbox, monkeypatch
):
    monkeypatch.setattr(courier, "BUNDLE_SECONDS", 0)
    *_, jo = mailbox.give_to(community, "sam", "kit", "jo")
    community.alerts.contacts.move(jo, 2)
    community.alerts.contacts.move(community.alerts.contacts.add("unreachable"), 1)
    crisis(community, "a")
    times, told = [time.time()], []
    for _ in range(6):
        settle(community)
        told.append(sorted(it["To"].partition("@")[0] for it in mailbox.messages))
        mailbox.messages.clear()
        times.append(queue.next_escalation(community.database))
        queue.escalate(community.database, times[-1])
        community.alerts.wake()
    assert told == [["sam"], ["jo"], ["kit"], *[["jo", "kit", "sam"]] * 3]
    assert [round((b - a) / 60) for a, b in pairwise(times[1:])] == [10, 10, 30, 60, 60]
    community.alerts.take(community.alerts.recent().items[0].id, "Jo")
    assert queue.next_escalation(community.database) is None


def test_a_last_contact_who_fails_brings_no_reminder_forward(community, mailbox):
    mailbox.give_to(community, "sam")
    mailbox.refused.add("sam@example.org")
    crisis(community, "a")
    [alert], database = community.alerts.recent().items, community.database
    wait_until(community.faults)
    assert queue.next_escalation(database) == pytest.approx(
        alert.raised_at.timestamp() + 600, abs=1
    )


@pytest.mark.parametrize("how", ["take", "decide", "ignore"])
def test_taking_or_deciding_stops_it_and_is_recorded(community, mailbox, how):
    *_, jo = mailbox.give_to(community, "sam", "kit", "jo")
    community.alerts.contacts.move(jo, 2)
    crisis(community, "a")
    settle(community)
    [alert] = community.alerts.recent().items
    if how == "take":
        community.alerts.take(alert.id, "Sam")
    if how == "decide":
        community.safety.decide(alert.flag, "handled", "Sam")
    an_hour_passes(community)
    assert [len(mailbox.of(name)) for name in ("sam", "jo", "kit")] == [1, how == "ignore", 0]
    taken = community.alerts.take(alert.id, "Jo")
    assert taken.taken_by == ("Jo" if how == "ignore" else "Sam")
    assert taken.taken_at >= taken.raised_at


def test_the_first_goes_at_once_and_the_rest_of_a_burst_as_one(community, mailbox, monkeypatch):
    monkeypatch.setattr(courier, "BUNDLE_SECONDS", 3600)
    mailbox.give_to(community, "sam")
    crisis(community, "a")
    settle(community)
    for id_ in "bcd":
        crisis(community, id_)
    assert len(mailbox.messages) == 1
    community.database.write("UPDATE alert_channels SET quiet_until = 0")
    community.alerts.wake()
    settle(community)
    assert [it["Subject"] for it in mailbox.messages[1:]] == ["Peerwell: 3 alerts"]


def test_a_channel_that_hangs_holds_up_nobody(community, mailbox, service, monkeypatch):
    monkeypatch.setattr("peerwell.safety.alerts.transport.TIMEOUT_SECONDS", 600)
    contacts = community.alerts.contacts
    contacts.add_channel(contacts.add("jo"), "ntfy", address=f"{service.url}/night")
    mailbox.give_to(community, "kit")
    service.answering.clear()
    community.configure(alert_minutes=0.005, crisis_webhook=service.url)
    crisis(community, "a")
    wait_until(lambda: mailbox.of("kit") and len(service.calls) == 2)


def test_a_dead_contact_is_passed_over_at_once_and_shown_until_mended(community, mailbox):
    mailbox.give_to(community, "sam", "kit", "jo")
    mailbox.refused.add("sam@example.org")
    crisis(community, "a")
    wait_until(lambda: mailbox.of("kit"))
    [fault] = community.faults()
    assert "sam (E-mail) are failing: it refused the sender or the recipient" in fault
    mailbox.refused.clear()
    community.alerts.contacts.set_mail_server(**mailbox.details())
    settle(community)
    assert (len(mailbox.of("sam")), mailbox.of("jo"), community.faults()) == (1, [], [])


def test_an_unreachable_forum_alerts_once_an_outage(community, forum, mailbox):
    mailbox.give_to(community, "sam", "kit")
    forum.topic("question")
    community.sync.run(address=forum.url)
    forum.fault = lambda path: (503, {}, {})
    for minutes, alerts in [(15, 0), (0, 1), (0, 1)]:
        community.configure(unreachable_minutes=minutes)
        with pytest.raises(ForumError):
            community.sync.run()
        settle(community)
        assert len(mailbox.messages) == len(community.faults()) == alerts
    forum.fault = lambda path: None
    community.sync.run()
    an_hour_passes(community)
    assert [it["Subject"] for it in mailbox.messages] == ["Peerwell cannot reach the forum"]
    assert community.faults() == []


def test_a_sync_that_cannot_read_its_key_alerts_too(community, forum, mailbox, monkeypatch):
    mailbox.give_to(community, "sam")
    community.sync.run(address=forum.url)
    community.configure(unreachable_minutes=0)
    monkeypatch.delenv("PEERWELL_DISCOURSE_KEY")
    monkeypatch.setenv("PEERWELL_DISCOURSE_KEY_FILE", str(community.folder / "gone"))
    with pytest.raises(InputError):
        community.sync.run()
    settle(community)
    assert [it["Subject"] for it in mailbox.messages] == ["Peerwell cannot reach the forum"]


def test_the_digest_goes_once_to_those_who_want_it(community, mailbox):
    community.add_posts([post("q", "bo", 0, text="Any tips?", thread_id="q")])
    crisis(community, "a")
    _, kit = mailbox.give_to(community, "sam", "kit")
    community.alerts.contacts.set_digest(kit, True)
    community.configure(digest_hour=datetime.now(UTC).hour)
    for _ in range(2):
        community.alerts.work()
        an_hour_passes(community)
    [message] = mailbox.messages
    assert message["To"] == "kit@example.org"
    assert "1 flag is waiting for review, 1 urgent." in message.get_content()
    total = community.vitality.waiting(staff=True).total
    assert total and message.get_content().startswith(f"{total} thread")


@pytest.mark.parametrize(
    ("at", "due"),
    [("01-10T12:59", False), ("01-10T13:00", True), ("07-10T12:00", True), ("07-10T23:00", False)],
)
def test_the_digest_keeps_to_local_time(at, due):
    moment = datetime.fromisoformat(f"2025-{at}Z").timestamp()
    assert digest.is_due(Settings(digest_timezone="America/New_York"), 0, moment) is due


def test_erasing_the_author_takes_the_alert(community, mailbox):
    mailbox.give_to(community, "sam", "kit")
    crisis(community, "a")
    settle(community)
    community.erase("annabel")
    assert community.database.column("SELECT id FROM alerts") == []


def test_closing_does_not_wait_for_an_escalation_that_is_not_due(tmp_path, mailbox, monkeypatch):
    with peerwell.Community(tmp_path) as community:
        mailbox.give_to(community, "sam", "kit")
        crisis(community, "a")
        settle(community)
        turns = []
        escalation = queue.next_escalation
        monkeypatch.setattr(queue, "next_escalation", lambda db: turns.append(1) or escalation(db))
    assert 0 < len(turns) < 10
