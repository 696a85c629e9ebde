"""The bot's flags and messages: once each, only when wanted, and ahead of sync."""

import re
import threading

import pytest
from fake_forum import BOT, BOT_ID, BOT_KEY, FORBIDDEN, KEY, now, texts
from filelock import FileLock
from killing import kill_during
from polling import wait_until

from peerwell import Community
from peerwell.errors import InputError
from peerwell.forums.discourse.acting import wording
from peerwell.rights.backups import back_up, restore
from peerwell.store import audit, forum_actions

CRISIS = "I want to kill myself."
BAD_GATEWAY = (502, {}, b"Bad gateway")
SENDING = "peerwell.forums.discourse.acting"


def ask(community, member="2", thread="1"):
    community.acting.switch("message", True)
    message = community.acting.draft(thread, member).message
    community.acting.ask(thread, member, message.fingerprint, by="Ines")
    return message


def crisis(community, forum, at=None):
    post = forum.reply(2, CRISIS, user=4, at=at or now())
    community.sync.run()
    return post


def settled(community):
    community.acting.wake()
    wait_until(lambda: not forum_actions.owed(community.database))
    return [deed.state for deed in community.acting.history()]


def paused(community):
    return FileLock(community.folder / "acting.lock")


def audited(community):
    return [entry[1:] for entry in audit.entries(community.database, 20)]


def test_only_flags_raised_while_it_is_on_are_sent_and_with_no_words(community, forum):
    crisis(community, forum)
    community.acting.switch("flag", True)
    community.safety.rescreen()
    post = crisis(community, forum)
    community.sync.run(full=True)
    assert settled(community) == ["sent"]
    [flag] = [it.id for it in community.safety.flags().items if it.post.id == str(post)]
    note = f"Peerwell: Possible crisis. https://peerwell.example.org/review?flag={flag}"
    fields = {"id": str(post), "post_action_type_id": "7", "message": note}
    assert forum.writes == [("/post_actions.json", fields)]
    assert audited(community) == [("Peerwell", "forum flag", f"post {post}")]


def test_old_posts_that_sync_only_now_finds_are_no_news(community, forum):
    community.acting.switch("flag", True)
    crisis(community, forum, at="2025-01-01T00:00:00+00:00")
    assert community.safety.flags().items
    assert settled(community) == []


def test_a_flag_that_a_moderator_has_decided_stays_here(community, forum, monkeypatch):
    monkeypatch.setattr(forum_actions, "HEAD_START_SECONDS", 0)
    community.acting.switch("flag", True)
    with paused(community):
        crisis(community, forum)
        community.safety.decide(community.safety.flags().items[0].id, "clear", "Ines")
    assert (settled(community), forum.writes, community.faults()) == (["dropped"], [], [])


def test_a_message_is_the_draft_and_goes_once_to_one_member(community, forum):
    forum.topics[1]["title"] = "@everyone [b]see[/b] <img src=x> evil.com #staff :smile: 1.5 mg"
    community.sync.run(full=True)
    message = ask(community)
    community.acting.ask("1", "2", message.fingerprint, by="Omar")
    assert settled(community) == ["sent"]
    community.feedback.undo_request("1", "2")
    ask(community)
    assert settled(community) == ["sent"]
    [sent] = forum.messages
    assert (sent["to"], sent["title"], sent["raw"]) == (["user2"], message.title, message.text)
    assert f"\n{forum.url}/t/1\n" in message.text
    assert re.search("“(.*)”", message.text)[1].endswith("evil com staff smile 1.5 mg")
    assert not set("@[]<>#*`") & set(message.text)
    assert (len(forum.topics), audited(community)) == (2, [("Ines", "forum message", "2")])
    with pytest.raises(InputError, match="cannot be undone"):
        community.acting.take_back("1", "2")


def opt_out(community, forum):
    community.feedback.opt_out("2")


def use_up_cap(community, forum):
    community.feedback.record_request("2", "2")
    community.configure(requests_per_helper=1)


def flag_thread(community, forum):
    forum.reply(1, CRISIS, user=1, at=now())
    community.sync.run()


def retitle(community, forum):
    forum.topics[1]["title"] = "Something else"
    community.sync.run(full=True)


def pass_name_on(community, forum):
    forum.users[2]["username"], forum.users[3]["username"] = "renamed", "user2"


def name_two(community, forum):
    community.database.write("UPDATE members SET name = 'user2,user3' WHERE id = '2'")


def suspend(community, forum):
    forum.users[2]["suspended_till"] = "2999-01-01T00:00:00Z"


def refuse_messages(community, forum):
    forum.users[2]["allow_private_messages"] = False


@pytest.mark.parametrize(
    "change",
    [opt_out, use_up_cap, flag_thread, retitle, pass_name_on, name_two, suspend, refuse_messages],
)
def test_a_message_meets_the_rules_of_the_moment_it_goes(community, forum, monkeypatch, change):
    monkeypatch.setattr(forum_actions, "HEAD_START_SECONDS", 0)
    forum.topics[2]["title"], forum.posts_of(2)[0]["user_id"] = "Spacers", 3
    forum.posts_of(2)[0]["username"] = "user3"
    forum.reply(2, "Me too")
    community.sync.run(full=True)
    with paused(community):
        ask(community)
        change(community, forum)
    assert (settled(community), forum.messages) == (["failed"], [])
    assert community.feedback.requests("1") == []
    assert "could not send 1 personal message" in community.acting.faults()[0]
    community.acting.note_seen(community.acting.history()[0].id)
    assert community.acting.faults() == []


def test_someone_who_is_in_crisis_is_not_asked_to_help(community, forum):
    crisis(community, forum)
    with pytest.raises(InputError, match="may not be asked"):
        community.acting.draft("1", "4")
    community.safety.decide(community.safety.flags().items[0].id, "clear", "Ines")
    assert community.acting.draft("1", "4").recipient == "user4"


def test_what_is_taken_back_switched_off_or_erased_never_goes(community, forum):
    with paused(community):
        ask(community, "2")
        community.acting.take_back("1", "2")
        ask(community, "3")
        community.acting.switch("message", False)
        ask(community, "2")
        community.erase("2")
    assert (settled(community), forum.writes) == (["dropped"], [])


def test_a_lost_answer_is_looked_up_and_not_sent_again(community, forum):
    ask(community, "3")
    settled(community)
    forum.after_write = lambda: BAD_GATEWAY
    ask(community)
    assert settled(community) == ["sent", "sent"]
    assert [it["to"] for it in forum.messages] == [["user3"], ["user2"]]


def test_a_request_that_never_arrived_is_sent_again(community, forum):
    ask(community, "3")  # another's message about the same thread is no proof
    settled(community)
    failures = [BAD_GATEWAY]
    forum.fault = lambda path: path == "/posts.json" and failures and failures.pop()
    ask(community)
    assert settled(community) == ["sent", "sent"]
    assert [it["to"] for it in forum.messages] == [["user3"], ["user2"]]


def test_if_the_forum_cannot_tell_staff_are_told_and_it_is_not_repeated(community, forum):
    forum.after_write = lambda: BAD_GATEWAY
    forum.fault = lambda path: "messages-sent" in path and FORBIDDEN
    ask(community)
    assert (settled(community), len(forum.writes)) == (["unknown"], 1)
    assert "cannot tell whether 1 personal message" in community.faults()[0]
    assert len(community.feedback.requests("1")) == 1


@pytest.mark.parametrize(
    ("at", "writes"), [("sending:Sender.end", 1), ("client:BotClient.flag", 0)]
)
def test_a_flag_is_raised_once_across_a_kill(community, forum, at, writes):
    community.acting.switch("flag", True)
    forum.reply(2, CRISIS, user=4, at=now())
    kill_during(community.folder, "sync", at=f"{SENDING}.{at}")
    assert len(forum.writes) == writes
    for flag in forum.flags:  # once it is handled, the forum would take it again
        flag["pending"] = False
    assert (settled(community), len(forum.writes)) == (["sent"], 1)


def test_a_message_is_sent_once_across_a_kill(community, forum, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(community.acting, "wake", lambda: None)
        ask(community)
    kill_during(community.folder, "sync", at=f"{SENDING}.sending:Sender.end")
    assert community.acting.deliveries("1") == {"2": "sending"}
    assert (settled(community), len(forum.messages)) == (["sent"], 1)


def test_a_backup_holds_no_key_and_its_waiting_message_is_not_repeated(community, forum, tmp_path):
    with paused(community):
        message = ask(community)
        back_up(community.database, backup := tmp_path / "copy.zip")
    settled(community)
    restore(backup, tmp_path / "restored")
    assert BOT_KEY.encode() not in (tmp_path / "restored/peerwell.db").read_bytes()
    with Community(tmp_path / "restored") as restored:
        assert any("must be entered again" in fault for fault in restored.faults())
        restored.acting.connect(BOT, BOT_KEY)
        assert (settled(restored), len(forum.messages)) == (["sent"], 1)
        assert restored.acting.may_opt_out("2", re.search(r"token=(\w+)", message.text)[1])


def test_a_revoked_key_shows_and_a_new_one_sends_what_waits(community, forum):
    forum.bot_key = "a-new-key"
    ask(community)
    assert "keeps trying" in wait_until(community.faults)[0]
    assert "no longer accepts" in community.acting.history()[0].problem
    community.acting.connect(BOT, "a-new-key")
    assert (settled(community), community.faults()) == (["sent"], [])


def test_sync_leaves_a_used_up_allowance_to_the_action(community, forum):
    limited = threading.Event()

    def limit_once(path):
        if path == "/posts.json" and not limited.is_set():
            limited.set()
            return 429, {"Retry-After": 1}, b""
        return None

    forum.fault = limit_once
    ask(community)
    limited.wait(30)
    forum.requests.clear()
    community.sync.run()  # it knows of the action through the database alone
    assert forum.requests.index("/posts.json") < forum.requests.index("/site.json")


def test_the_bots_posts_are_no_answers(community, forum):
    community.acting.disconnect()
    forum.users[BOT_ID] = forum.bot
    forum.reply(1, "Somebody will answer soon", BOT_ID)
    community.sync.run()
    with pytest.raises(InputError, match="has written 1 post"):
        community.acting.connect(BOT, BOT_KEY)
    community.acting.connect(BOT, BOT_KEY, drop_posts=True)
    assert community.browse.thread("1").waits
    forum.reply(1, "Any moment now", BOT_ID)
    community.sync.run()
    assert community.browse.thread("1").waits
    assert "Any moment now" not in texts(community)
    assert not community.has_member(str(BOT_ID))


@pytest.mark.parametrize(
    ("name", "key", "account", "told"),
    [
        (BOT, KEY, {}, "does not accept"),
        ("user1", BOT_KEY, {}, "does not accept"),
        ("a,b", BOT_KEY, {}, "username"),
        (BOT, "two\nlines", {}, "one word"),
        (BOT, BOT_KEY, {"admin": True}, "ordinary account"),
        (BOT, BOT_KEY, {"can_send_private_messages": False}, "trust level"),
    ],
)
def test_an_account_that_will_not_do_is_refused(community, forum, name, key, account, told):
    community.acting.disconnect()
    forum.bot |= account
    forum.fault = lambda path: key == KEY and FORBIDDEN  # a read-only key of another user
    with pytest.raises(InputError, match=told):
        community.acting.connect(name, key)
    assert community.acting.bot is None


def test_a_link_that_members_could_not_open_is_never_offered(community, forum):
    community.configure(site_url="http://127.0.0.1:8000", forum_url="https://forum.example.org")
    with pytest.raises(InputError, match="no public address"):
        community.acting.switch("message", True)
    draft = community.acting.draft("1", "2")
    assert not draft.sender
    assert "127.0.0.1" not in draft.message.text
    assert "just tell us" in draft.message.text


def test_titles_keep_their_words_in_any_script():
    assert wording.as_plain_words("मधुमेह: 5/10, isn't it?\n> x") == "मधुमेह 5/10, isn't it? x"
