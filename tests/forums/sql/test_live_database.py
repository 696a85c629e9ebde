"""Following XenForo and phpBB through exactly the account that Peerwell asks for."""

import socket
import subprocess

import pymysql
import pytest
from mailboxes import running_mailbox
from sql_forums import LONG_AGO, MARKER, PhpBB, XenForo, files_with_markers
from sql_server import running_server
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.errors import InputError, PeerwellError
from peerwell.forums.sql.live import client, polling
from peerwell.forums.sql.live.account import Account

CRISIS = "I want to kill myself."


@pytest.fixture(params=[XenForo, PhpBB])
def forum(request, mariadb):
    return request.param(mariadb.schema()).with_sample()


@pytest.fixture
def followed(community, forum):
    follow(community, forum)
    return forum


def follow(community, forum, **typed):
    community.sync.connect(forum.program, forum.grant(community, **typed))
    return community.sync.run()


def texts(community):
    return set(community.database.column("SELECT text FROM posts"))


def column(community, name, post):
    return community.database.value(f"SELECT {name} FROM posts WHERE id = ?", [str(post)])


@pytest.fixture
def alerted(community):
    """The words of the posts that an alert is owed for."""
    with running_mailbox() as mailbox:
        mailbox.give_to(community, "night")
        yield lambda: set(
            community.database.column("SELECT text FROM alerts JOIN posts ON posts.id = post_id")
        )


def test_the_first_reading_is_what_a_dump_gives(community, forum, tmp_path):
    assert follow(community, forum).added == 5
    assert not files_with_markers(community.database.folder)
    report = community.ingest(forum.schema.dump(tmp_path / "forum.sql"))
    assert (report.added, report.updated, report.removed, report.unchanged) == (0, 0, 0, 5)


def test_the_grant_is_the_least_that_works(community, forum):
    values = forum.grant(community)
    assert not community.sync.check(forum.program, values).notes
    granted = forum.schema.run(
        """SELECT table_name, column_name, privilege_type, grantee
           FROM information_schema.column_privileges WHERE table_schema = DATABASE()"""
    )
    reach = {"host": "127.0.0.1", "port": forum.schema.server.port, "database": forum.schema.name}
    with pymysql.connect(**reach, user=values["user"], password=values["password"].encode()) as own:
        for table, name, privilege, _ in granted:
            assert privilege == "SELECT"
            own.query(f"SELECT {name} FROM {table}")
            assert MARKER not in str(own._result.rows) or name in (
                ("message", "title", "post_text", "topic_title")
            )
        with pytest.raises(pymysql.OperationalError, match="denied"):
            own.query(f"DELETE FROM {forum.posts_table}")
    for table, name, _, who in (it for it in granted if it[0] == forum.posts_table):
        forum.schema.run(f"REVOKE SELECT ({name}) ON {table} FROM {who}")
        with pytest.raises(InputError, match=f"may not read {name} in"):
            community.sync.check(forum.program, values)
        forum.schema.run(f"GRANT SELECT ({name}) ON {table} TO {who}")


def test_the_command_prints_the_grant_that_the_page_shows(community):
    _, shown = community.sync.draft("phpbb", {"database": "talk", "prefix": "bb_"}).set_up()
    printed = CliRunner().invoke(app, ["grant", "phpBB", "talk", "--prefix", "bb_"]).output
    assert printed.strip() == shown
    assert "`talk`.`bb_posts`" in shown


def test_a_wider_account_is_never_asked_for_private_words(community, forum, monkeypatch):
    values = forum.grant(community)
    forum.schema.run(f"GRANT ALL ON {forum.schema.name}.* TO '{values['user']}'@'127.0.0.1'")
    assert "more than Peerwell needs" in community.sync.check(forum.program, values).notes[0]
    ask, answers = client.Client._ask, []
    monkeypatch.setattr(client.Client, "_ask", lambda *it: answers.append(ask(*it)) or answers[-1])
    community.sync.connect(forum.program, values)
    community.sync.run()
    assert "warm bath" in str(answers)
    for private in "board", "message", "mail", "hash", "ip", "key", "smtp":
        assert MARKER + private not in str(answers)


def test_only_news_alerts(community, forum, alerted):
    forum.add_post(forum.sleep, forum.ann, f"{CRISIS} Old.")
    held = forum.add_post(forum.sleep, forum.bob, f"{CRISIS} Held.", LONG_AGO + 9999, "waiting")
    thread = forum.add_thread(forum.general, forum.cat, "Low", f"{CRISIS} Own.", state="waiting")
    shut = forum.add_board("Shut", public=False)
    forum.add_thread(shut, forum.ann, "Past", f"{CRISIS} Shut.", at=LONG_AGO)
    follow(community, forum)
    assert not alerted()
    forum.add_post(forum.tablets, forum.add_member("Dee"), f"{CRISIS} New.")
    forum.set_post_state(held, "visible")
    forum.set_thread_state(thread, "visible")
    forum.edit_post(forum.reply, f"{CRISIS} Edited.", noted=False)
    forum.open_board(shut)
    community.sync.run()
    assert f"{CRISIS} Shut." in texts(community)
    assert alerted() == {f"{CRISIS} {it}." for it in ("New", "Held", "Own", "Edited")}
    assert "Dee" in community.database.column("SELECT name FROM members")


def test_moves_and_deletions_are_followed_and_undone(community, followed):
    forum, before = followed, texts(community)
    forum.move_post(forum.reply, forum.tablets)
    forum.move_thread(forum.tablets, forum.general)
    community.sync.run()
    assert column(community, "thread_id", forum.reply) == str(forum.tablets)
    assert community.database.column("SELECT name FROM groups") == ["General"]
    for away, back in [
        ((forum.move_thread, forum.tablets, forum.staff), forum.treatment),
        ((forum.set_thread_state, forum.tablets, "deleted"), "visible"),
        ((forum.set_post_state, forum.reply, "deleted"), "visible"),
    ]:
        away[0](*away[1:])
        assert community.sync.run().removed
        assert "A warm bath helps me." not in texts(community)
        away[0](away[1], back)
        community.sync.run()
        assert texts(community) == before
    forum.close_board(forum.treatment)
    assert community.sync.run().removed == 3
    forum.open_board(forum.treatment)
    assert community.sync.run().added == 3
    forum.purge_thread(forum.tablets)
    assert community.sync.run().removed == 3
    assert community.sync.run().unchanged == 0


def test_each_visit_checks_a_share_of_the_old_posts(community, forum, monkeypatch):
    for first in range(1000, 5000, 1000):
        forum.schema.run(f"ALTER TABLE {forum.posts_table} AUTO_INCREMENT = {first}")
        for _ in range(3):
            post = forum.add_post(forum.sleep, forum.ann, "Before.")
            if first == 2000:
                old = post
    monkeypatch.setattr(polling, "SHARE", 2)
    follow(community, forum)
    forum.edit_post(old, "After.", noted=False)
    forum.edit_post(post, "Newest.", noted=False)
    community.sync.run()
    assert {"After.", "Newest."} & texts(community) == {"Newest."}
    community.sync.run()
    assert "After." in texts(community)


def test_a_change_that_is_undone_before_the_sweep_comes_by(community, forum, monkeypatch):
    held = forum.add_post(forum.sleep, forum.bob, "Held.", state="waiting")
    follow(community, forum)
    before = texts(community)
    forum.close_board(forum.treatment)
    forum.set_post_state(held, "visible")
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(polling.Visit, "_sweep", lambda *_: None)
        report = community.sync.run()
    assert (report.added, report.removed) == (1, 2)
    forum.open_board(forum.treatment)
    forum.set_post_state(held, "waiting")
    community.sync.run()
    assert texts(community) == before


def test_the_forums_web_address_can_be_mended(community, mariadb):
    follow(community, PhpBB(mariadb.schema()).with_sample(), site="froum.example.org/index.php")
    community.sync.connect("phpbb", {"site": "forum.example.org"})
    assert community.settings.forum_url == "https://forum.example.org"
    community.configure(forum_url="https://talk.example.org")
    community.sync.connect("phpbb", {})
    assert community.settings.forum_url == "https://talk.example.org"


def test_members_are_followed(community, mariadb):
    forum = PhpBB(mariadb.schema(), prefix="talk_").with_sample()
    follow(community, forum, prefix="talk_")
    assert community.database.column("SELECT 1 FROM blocks")
    forum.run("DELETE FROM phpbb_zebra")
    forum.run("UPDATE phpbb_users SET username = 'Annie' WHERE user_id = %s", forum.ann)
    forum.insert("banlist", ban_userid=forum.bob)
    forum.run("DELETE FROM phpbb_users WHERE user_id = %s", forum.cat)
    community.sync.run()
    assert community.database.column("SELECT name FROM members WHERE suggestible") == ["Annie"]
    assert not community.database.column("SELECT 1 FROM blocks")


def test_phpbb_3_0_is_read_by_its_own_columns(community, mariadb):
    forum = PhpBB(mariadb.schema()).with_sample()
    values = forum.grant(community)
    for kind in "post", "topic":
        forum.run(f"ALTER TABLE phpbb_{kind}s RENAME COLUMN {kind}_visibility TO {kind}_approved")
        forum.run(f"GRANT SELECT ({kind}_approved) ON phpbb_{kind}s TO {values['user']}@127.0.0.1")
    community.sync.connect("phpbb", values)
    assert community.sync.run().added == 5


def test_it_continues_from_a_dump(community, forum, tmp_path, alerted):
    community.ingest(forum.schema.dump(tmp_path / "forum.sql"))
    forum.purge_thread(forum.tablets)
    forum.edit_post(forum.reply, CRISIS, noted=False)
    forum.add_post(forum.sleep, forum.cat, "Since the dump.")
    report = follow(community, forum)
    assert (report.added, report.updated, report.removed) == (1, 1, 2)
    assert not alerted()


def test_another_forum_is_refused(community, followed, mariadb):
    other = type(followed)(mariadb.schema())
    other.add_thread(other.add_board("Cars"), other.add_member("Eve"), "Tyres", "Which?")
    with pytest.raises(InputError, match="not those of that database"):
        follow(community, other)
    assert len(texts(community)) == 5


def test_an_emptied_table_removes_nothing_and_opens_nothing(community, followed):
    schema, before = followed.schema, texts(community)
    for (table,) in schema.run("SHOW TABLES"):
        schema.run(f"CREATE TABLE aside AS SELECT * FROM {table}; DELETE FROM {table}")
        try:
            community.sync.run()
        except PeerwellError as error:
            assert f"{table} is empty" in str(error)
        assert texts(community) == before, table
        schema.run(f"INSERT INTO {table} SELECT * FROM aside; DROP TABLE aside")
        community.sync.run()


def test_a_half_restored_table_removes_nothing_until_asked(community, forum):
    added = [forum.add_post(forum.sleep, forum.ann, f"Night {it}.") for it in range(200)]
    follow(community, forum)
    forum.schema.run(f"DELETE FROM {forum.posts_table} WHERE post_id >= {added[0]}")
    with pytest.raises(PeerwellError, match="lacks its newest rows"):
        community.sync.run()
    assert len(texts(community)) == 205
    assert community.sync.run(full=True).removed == 200


def test_an_id_that_is_given_out_again_is_a_new_post(community, followed, alerted):
    lost = followed.add_post(followed.sleep, followed.ann, "Lost.", at=LONG_AGO + 9999)
    community.sync.run()
    followed.purge_post(lost)
    followed.schema.run(f"ALTER TABLE {followed.posts_table} AUTO_INCREMENT = 1")
    assert followed.add_post(followed.tablets, followed.bob, CRISIS) == lost
    community.sync.run()
    assert alerted() == {CRISIS}


def test_a_server_that_never_answers_is_given_up(community, monkeypatch):
    monkeypatch.setattr(client, "ANSWER_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        values = {"port": str(silent.getsockname()[1]), "database": "forum", "password": "secret"}
        with pytest.raises(PeerwellError, match="does not answer"):
            community.sync.check("phpbb", values)


def test_encryption_is_verified_and_never_dropped(community, mariadb, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    names = ["-subj", "/CN=forum", "-addext", "subjectAltName=IP:127.0.0.1"]
    make = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *names]
    subprocess.run([*make, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    plain = PhpBB(mariadb.schema())
    with pytest.raises(PeerwellError, match="offers no encryption"):
        follow(community, plain, encryption="always")
    with running_server(tmp_path, f"--ssl-key={key}", f"--ssl-cert={certificate}") as server:
        forum = PhpBB(server.schema()).with_sample()
        values = forum.grant(community, encryption="always")
        for typed in {}, {"authority": str(certificate), "host": "localhost"}:
            with pytest.raises(PeerwellError, match="is not trusted"):
                community.sync.check("phpbb", values | typed)
        community.sync.connect("phpbb", values | {"authority": str(certificate)})
        assert community.sync.run().added == 5


def test_only_this_machine_goes_without_encryption_by_default():
    values = {"port": "3306", "database": "forum", "user": "peerwell", "encryption": "auto"}
    hosts = ["127.0.0.1", "::1", "localhost", "db.example.org", "192.0.2.1"]
    assert [it for it in hosts if Account.of(values | {"host": it}).tls()] == hosts[3:]


@pytest.mark.parametrize(
    "typed",
    [
        {"prefix": "a` b"},
        {"port": "99999"},
        {"host": "https://x/"},
        {"site": "our forum"},
        {"password": ""},
    ],
    ids=lambda it: next(iter(it)),
)
def test_a_slip_is_explained_before_anything_is_asked(community, mariadb, typed):
    values = {"port": str(mariadb.port), "database": "forum", "password": "secret"}
    with pytest.raises(InputError):
        community.sync.check("xenforo", values | typed)
