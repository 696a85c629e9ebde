"""A name like anon2027 is no proof that a member was anonymised."""

import discourse_dumps
import pytest
from fake_forum import now, suggestible, texts


def rename(forum, user, name):
    forum.users[user]["username"] = name
    for post in forum.posts.values():
        if post["user_id"] == user:
            post["username"] = name


def doubted(community):
    return [doubt.member for doubt in community.sync.doubted_members()]


@pytest.fixture
def renamed(community, forum):
    forum.reply(forum.topic("question"), "answer")
    community.sync.run(address=forum.url)
    rename(forum, 2, "anon2027")
    return community


def test_the_forums_address_for_them_is_proof(renamed, forum):
    forum.emails[2] = "anon2027@anonymized.invalid"
    forum.reply(1, "Thanks @user2", user=1)
    renamed.sync.run()
    assert (texts(renamed), doubted(renamed)) == ({"question", "Thanks [erased]"}, [])
    assert [entry.actor for entry in renamed.rights.audit()] == ["the forum"]


def test_without_proof_an_admin_is_asked_and_screening_goes_on(renamed, forum):
    assert "1 member may have been anonymised" in renamed.sync.run().notices[0]
    forum.reply(1, "I want to kill myself.", at=now())
    renamed.sync.run()
    assert renamed.safety.counts("crisis")["queue"] == 1
    assert (doubted(renamed), suggestible(renamed)) == (["2"], {"user1"})
    assert sum("emails" in path for path in forum.requests) == 1
    renamed.sync.keep("2")
    renamed.sync.run(full=True)
    assert doubted(renamed) == []


def test_another_name_ends_the_doubt(renamed, forum):
    renamed.sync.run()
    rename(forum, 2, "anon2027x")
    renamed.sync.run()
    assert (doubted(renamed), suggestible(renamed)) == ([], {"user1", "anon2027x"})


def test_a_backup_raises_the_same_doubt(community, tmp_path):
    for day, names in ((20, ["anon1"]), (21, ["anon1", "anon2027"])):
        tables = discourse_dumps.forum(day)
        for user, name in zip(tables["users"], names, strict=False):
            user["username"] = name
        community.ingest(discourse_dumps.backup(tmp_path, tables))
    assert doubted(community) == ["2"]
    assert "Which pillow is good for sleep?" in texts(community)
