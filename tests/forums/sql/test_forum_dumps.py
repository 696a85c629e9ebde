"""Dumps made by MariaDB's own tool, and the same rows as phpMyAdmin and phpBB lay them out."""

import bz2
import gzip
import zipfile

import pytest
from builders import workspace_holds
from pymysql.converters import escape_string
from sql_forums import LONG_AGO, MARKER, PhpBB, XenForo

from peerwell.errors import InputError
from peerwell.imports.formats import read_export
from peerwell.records import Block, Group, Member, Post
from peerwell.sources import ReadOptions

PUBLIC = [
    "I can't sleep.\nAny ideas? 😴",
    "A warm bath helps me.",
    "A guest agrees about baths.",
    "Do they upset the stomach?",
    "Mine did for a week.",
]


@pytest.fixture(scope="module", params=[XenForo, PhpBB])
def sample(request, mariadb):
    """Shared, so never changed."""
    return request.param(mariadb.schema()).with_sample()


@pytest.fixture(params=[XenForo, PhpBB])
def forum(request, mariadb):
    return request.param(mariadb.schema()).with_sample()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "forum.sql"


def found(kind, path, **options):
    return [it for it in read_export(path, ReadOptions(**options)) if isinstance(it, kind)]


def texts(path, **options):
    return [post.text for post in found(Post, path, **options)]


def boards(path, **options):
    return {group.name for group in found(Group, path, **options)}


def stored(community):
    return sorted(community.posts()["text"])


def laid_out(schema, tool):
    admin = tool == "phpMyAdmin"
    out = "-- phpMyAdmin SQL Dump\nSTART TRANSACTION;\n" if admin else "#\n# phpBB Backup Script\n"

    def cell(value):
        if value is None or isinstance(value, int):
            return "NULL" if value is None else str(value)
        if isinstance(value, bytes):
            return f"0x{value.hex()}" if value else "''"
        return "'" + escape_string(value).replace("\\'", "''" if admin else "\\'") + "'"

    for (table,) in schema.run("SHOW TABLES"):
        out += f"DROP TABLE IF EXISTS {table};\n{schema.run(f'SHOW CREATE TABLE {table}')[0][1]};\n"
        names = [f"`{it[0]}`" if admin else it[0] for it in schema.run(f"DESCRIBE {table}")]
        if rows := [f"({', '.join(map(cell, it))})" for it in schema.run(f"SELECT * FROM {table}")]:
            values = "\n" + ",\n".join(rows) if admin else " " + ",".join(rows)
            out += f"INSERT INTO {table} ({', '.join(names)}) VALUES{values};\n\n"
    return (out + ("COMMIT;\n" if admin else "")).encode()


def test_only_what_is_public_reaches_the_workspace(sample, path, community):
    assert MARKER.encode() in sample.schema.dump(path).read_bytes()
    report = community.ingest(path)
    assert stored(community) == sorted(PUBLIC)
    assert report.skipped == {"unapproved": 2, "deleted": 2, "private board": 1}
    assert f"{sample.staff} (private, 1 post)" in report.notices[0]
    assert workspace_holds(community, "stomach")
    assert not workspace_holds(community, MARKER)
    assert not workspace_holds(community, "staff room")
    assert community.ingest(path).unchanged == len(PUBLIC)


def test_posts_have_their_places_people_and_links(sample, path):
    opening, reply, guest, *_ = found(Post, sample.schema.dump(path))
    assert (opening.title, opening.groups) == ("Sleep & rest", (str(sample.general),))
    assert opening.created_at.timestamp() == LONG_AGO
    assert (reply.parent_id, reply.author, guest.author) == (opening.id, str(sample.bob), "")
    assert reply.url in ("/index.php?threads/1/post-2", "/viewtopic.php?p=2#p2")
    assert [member.name for member in found(Member, path)] == ["Ann", "Bob", "Çat"]
    assert found(Block, path) == [Block(str(sample.cat), str(sample.bob))]


@pytest.mark.parametrize(
    "options",
    [
        "--complete-insert --skip-extended-insert --hex-blob --databases",
        "--compact --skip-quote-names --replace",
        "--compatible=ansi --default-character-set=utf8mb4",
        "--no-autocommit --insert-ignore --skip-comments",
        "--default-character-set=binary",
    ],
)
def test_mysqldump_options(sample, path, options):
    assert texts(sample.schema.dump(path, *options.split())) == PUBLIC


def test_latin1(sample, path):
    assert b"\xc7at" in sample.schema.dump(path, "--default-character-set=latin1").read_bytes()
    assert found(Member, path)[-1].name == "Çat"


@pytest.mark.parametrize("tool", ["phpMyAdmin", "phpBB"])
def test_other_tools_and_compressions(sample, path, tool):
    dump = laid_out(sample.schema, tool)
    for suffix, pack in [(".sql", bytes), (".sql.gz", gzip.compress), (".sql.bz2", bz2.compress)]:
        path.with_suffix(suffix).write_bytes(pack(dump))
        assert texts(path.with_suffix(suffix)) == PUBLIC
    with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
        archive.write(path, path.name)
    assert texts(path.with_suffix(".zip")) == PUBLIC
    path.write_bytes(dump[: dump.rindex(b"DROP TABLE")])
    with pytest.raises(InputError, match="cut short"):
        texts(path)


def test_a_dump_without_a_table_of_permissions_proves_nothing_public(sample, path):
    table = "xf_permission_entry_content" if sample.program == "xenforo" else "phpbb_acl_users"
    sample.schema.dump(path, f"--ignore-table={sample.schema.name}.{table}")
    assert texts(path) == []
    assert texts(path, include_groups=("general",)) == PUBLIC[:3]


def test_a_dump_without_rows_is_refused(sample, path):
    with pytest.raises(InputError, match="structure and data"):
        texts(sample.schema.dump(path, "--no-data"))


def test_a_folder_is_a_dump_only_if_its_sql_holds_a_forum(sample, path):
    path.with_name("posts.csv").write_text("author,date,text\nAnn,2024-01-01,From the table\n")
    path.write_text("CREATE TABLE posts (author text);")
    assert texts(path.parent) == ["From the table"]
    assert texts(sample.schema.dump(path).parent) == PUBLIC
    sample.schema.dump(path.with_name("older.sql"))
    with pytest.raises(InputError, match="several SQL files"):
        texts(path.parent)


def test_any_prefix_but_one_forum(mariadb, path):
    forum = PhpBB(mariadb.schema(), prefix="old").with_sample()
    forum.schema.run("CREATE TABLE wp_posts (id int); CREATE TABLE wp_users (id int)")
    assert texts(forum.schema.dump(path)) == PUBLIC
    PhpBB(forum.schema)
    with pytest.raises(InputError, match="2 forums"):
        texts(forum.schema.dump(path))


def test_boards_are_named_one_by_one(forum, path, community):
    below = forum.add_board("Below", parent=forum.staff)
    forum.add_thread(below, forum.ann, "Below", "Hidden by its parent.")
    forum.schema.dump(path)
    assert boards(path) == boards(path, all_groups=True) == {"General", "Treatment"}
    assert boards(path, exclude_groups=("treatment",)) == {"General"}
    with pytest.raises(InputError, match="no boards with the id or name"):
        boards(path, include_groups=("Staf",))
    community.ingest(path)
    community.ingest(path, include_groups=["Staff room"])
    assert stored(community) == sorted([*PUBLIC, f"{MARKER}board"])
    assert community.ingest(path).removed == 0


def test_a_later_dump_brings_every_change(forum, path, community):
    waiting = forum.add_post(forum.sleep, forum.cat, "Now approved.", LONG_AGO + 9, "waiting")
    newest = forum.add_post(forum.sleep, forum.cat, "Soon purged.", LONG_AGO + 99_999)
    community.ingest(forum.schema.dump(path))
    forum.set_post_state(waiting, "visible")
    forum.edit_post(forum.reply, "A cold bath.", noted=False)
    forum.purge_post(newest)
    forum.close_board(forum.treatment)
    community.ingest(forum.schema.dump(path))
    assert stored(community) == sorted([PUBLIC[0], PUBLIC[2], "A cold bath.", "Now approved."])
    assert not workspace_holds(community, "stomach")


def test_xenforo_permissions(mariadb, path):
    forum = XenForo(mariadb.schema()).with_sample()
    names = ["reopened", "members", "own threads", "titles only", "never", "orphan"]
    reopened, members, own, titles, never, orphan = map(forum.add_board, names)
    forum.close_board(reopened)
    forum.permit(reopened, forum.GUESTS, "content_allow")
    forum.add_board("inherits", parent=reopened)
    forum.permit(members, forum.GUESTS, "reset")
    for group in (forum.GUESTS, forum.REGISTERED):
        forum.permit(own, group, "reset", ("forum", "viewOthers"))
        forum.permit(titles, group, "reset", ("forum", "viewContent"))
        forum.permit(never, group, "deny", ("forum", "viewContent"))
    for parent in (never, forum.staff):
        child = forum.add_board(f"below {parent}", parent=parent)
        forum.permit(child, forum.GUESTS, "content_allow")
        forum.permit(child, forum.GUESTS, "content_allow", ("forum", "viewContent"))
    forum.schema.run("UPDATE xf_node SET parent_node_id = 99 WHERE node_id = %s", [orphan])
    public = {"General", "Treatment", "reopened", "inherits"}
    assert boards(forum.schema.dump(path)) == public
    assert boards(path, all_groups=True) == public | {"members"}
    forum.schema.run(
        "DELETE FROM xf_permission_entry WHERE user_group_id = 1 AND permission_id = 'view'"
    )
    assert boards(forum.schema.dump(path)) == set()


def test_phpbb_permissions(mariadb, path):
    forum = PhpBB(mariadb.schema()).with_sample()
    forum.add_board("below", parent=forum.add_board("locked", password=f"{MARKER}lock"))
    direct, listed, members = (forum.add_board(it, False) for it in ("direct", "listed", "members"))
    forum.insert("acl_groups", group_id=1, forum_id=direct, auth_option_id=20, auth_setting=1)
    forum.insert("acl_groups", group_id=1, forum_id=listed, auth_option_id=14, auth_setting=1)
    forum.add_board("below listed", parent=listed)
    forum.permit(members, forum.REGISTERED, forum.STANDARD_ACCESS)
    never = forum.add_board("never")
    forum.insert("acl_users", user_id=1, forum_id=never, auth_option_id=20, auth_setting=0)
    public = {"General", "Treatment", "direct", "below listed"}
    assert boards(forum.schema.dump(path)) == public
    assert boards(path, all_groups=True) == public | {"members", "never"}


def test_xenforo_members_and_markup(mariadb, path):
    forum = XenForo(mariadb.schema()).with_sample()
    forum.add_member("Unconfirmed", "email_confirm")
    forum.schema.run("UPDATE xf_user SET is_banned = 1 WHERE username = 'Bob'")
    forum.schema.run("UPDATE xf_user_privacy SET allow_view_profile = 'none' WHERE user_id = 3")
    markup = (
        '[QUOTE="Ann, post: 1, member: 1"][QUOTE=x]a[/QUOTE]b[/QUOTE][HIDE]c[/HIDE]'
        "[B]Thanks[/B] [USER=1]@Ann[/USER][MEDIA=youtube]d[/MEDIA]"
    )
    answer = forum.add_post(forum.sleep, forum.bob, markup)
    forum.schema.insert("xf_thread_question", thread_id=forum.sleep, solution_post_id=answer)
    assert [it.name for it in found(Member, forum.schema.dump(path)) if it.suggestible] == ["Ann"]
    assert [it.text for it in found(Post, path) if it.accepted] == ["Thanks @Ann"]


def test_phpbb_members_and_markup_in_version_3_0(mariadb, path):
    forum = PhpBB(mariadb.schema()).with_sample()
    forum.add_member("Inactive", user_type=1)
    forum.add_post(forum.sleep, forum.add_member("Crawler", user_type=2), MARKER)
    forum.insert("banlist", ban_userid=forum.bob)
    forum.insert("banlist", ban_userid=forum.cat, ban_end=LONG_AGO - 1)
    forum.insert("zebra", user_id=forum.ann, zebra_id=forum.bob, friend=1)
    xml = '<r><QUOTE author="Ann"><s>[quote=Ann]</s>a<e>[/quote]</e></QUOTE>Mine &amp; hers</r>'
    forum.add_post(forum.sleep, forum.bob, xml)
    old = (
        "[quote=&quot;Ann&quot;:1x2y]a[/quote:1x2y][list:1x2y][*:1x2y]Rest[/*:m:1x2y][/list:u:1x2y]"
        '<!-- s:) --><img src="{SMILIES_PATH}/smile.gif" alt=":)" title="Smile" /><!-- s:) -->'
    )
    post = forum.add_post(forum.sleep, forum.bob, "")
    sql = "UPDATE phpbb_posts SET post_text = %s, bbcode_uid = '1x2y' WHERE post_id = %s"
    forum.run(sql, old, post)
    for kind in ("post", "topic"):
        forum.run(f"UPDATE phpbb_{kind}s SET {kind}_visibility = {kind}_visibility = 1")
        forum.run(f"ALTER TABLE phpbb_{kind}s RENAME COLUMN {kind}_visibility TO {kind}_approved")
    forum.schema.dump(path)
    assert texts(path)[:-1] == [*PUBLIC, "Mine & hers"]
    assert texts(path)[-1].split() == ["Rest", ":)"]
    assert [it.name for it in found(Member, path) if it.suggestible] == ["Ann", "Çat"]
    assert len(found(Block, path)) == 1
