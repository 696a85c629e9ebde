"""Fitted topics show no word of a category that has closed."""

import json

import pytest
from builders import workspace_holds

from peerwell.errors import InputError, WorkspaceError
from peerwell.store.jobs import last_fit

WORDS = {1: "wheezing puffer breathless coughing", 2: "quokka insomnia dreaming pillow"}


@pytest.fixture(autouse=True)
def _fitted(community, forum):
    for category, words in WORDS.items():
        for _ in range(3):
            topic = forum.topic(words, category=category)
            for user in range(1, 6):
                forum.reply(topic, words, user)
    community.sync.run(address=forum.url)
    community.fit_topics(topics=2)


def shown(community):
    """What the Topics page and a member's own page say."""
    return repr([community.topics(), community.literacy("1")])


def close_by_webhook(community, forum):
    closed = forum.categories[2] | {"read_restricted": True}
    community.sync.receive("category_updated", json.dumps({"category": closed}).encode())


def test_sync_drops_the_topics_and_asks_for_new_ones(community, forum):
    del forum.topics[1]
    community.sync.run(full=True)
    assert "quokka" in shown(community)  # a deleted thread is no reason to drop them
    forum.categories[2]["read_restricted"] = True
    community.sync.run()
    assert "quokka" not in shown(community)
    assert not workspace_holds(community, "quokka")
    assert last_fit(community.database, "topics").options["topics"] == 2


def test_the_webhook_hides_them_at_once_and_a_new_fit_stands(community, forum):
    for user in range(1, 6):
        forum.reply(1, WORDS[1], user)
    community.sync.run()
    close_by_webhook(community, forum)
    assert "quokka" not in shown(community)
    with pytest.raises(InputError, match="not been fitted"):
        community.search("quokka", ranker="lda")
    community.fit_topics(topics=2)
    community.tidy()
    assert "puffer" in shown(community)


def test_a_fit_during_which_a_category_closed_is_not_kept(community, forum):
    def progress(step, done, total):
        if (step, done) == ("Fitting topics", 0):
            close_by_webhook(community, forum)

    with pytest.raises(WorkspaceError, match="closed while"):
        community.fit_topics(progress, topics=2)
    assert community.topics() == []
