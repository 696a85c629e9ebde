import pytest
from fake_forum import BOT, BOT_KEY, KEY, running_forum

from peerwell.forums.discourse.acting import sending


@pytest.fixture
def forum(community, monkeypatch):
    """user1 waits in thread 1, and user2 and user3 could answer. The bot is connected, and off."""
    monkeypatch.setenv("PEERWELL_DISCOURSE_KEY", KEY)
    monkeypatch.setenv("PEERWELL_SYNC_REQUESTS_PER_MINUTE", "0")
    monkeypatch.setattr(sending, "FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(sending, "SETTLING_SECONDS", 0.05)
    with running_forum() as running:
        running.topic("inhalers")
        running.reply(running.topic("spacers", user=2), "They help me", user=3)
        community.sync.run(address=running.url)
        community.configure(site_url="https://peerwell.example.org")
        community.acting.connect(BOT, BOT_KEY)
        yield running
        community.acting.disconnect()
        community.acting.close()
