import pytest
from fake_forum import KEY, running_forum

from peerwell.forums.discourse.sync import client


@pytest.fixture
def forum(monkeypatch):
    monkeypatch.setenv("PEERWELL_DISCOURSE_KEY", KEY)
    monkeypatch.setenv("PEERWELL_SYNC_REQUESTS_PER_MINUTE", "0")
    monkeypatch.setattr(client, "FIRST_RETRY_SECONDS", 0.001)
    with running_forum() as running:
        yield running
