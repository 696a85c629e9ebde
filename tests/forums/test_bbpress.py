from datetime import UTC, datetime

import pytest
from exports import waiting, workspace_bytes

from peerwell.errors import InputError
from peerwell.imports import read_export
from peerwell.records import Post

HEAD = """
<?xml version="1.0" encoding="UTF-8" ?><rss xmlns:wp="http://wordpress.org/export/1.2/"><channel>
<wp:author><wp:author_id>5</wp:author_id><wp:author_login>zzlogin@example.org</wp:author_login>
<wp:author_email>zzmail@example.org</wp:author_email>
<wp:author_display_name>zzlogin@example.org</wp:author_display_name></wp:author>"""


def item(id_, kind, parent=0, text="zzsecret", status="publish", password="", by="bob", **meta):
    rows = "".join(
        f"<wp:postmeta><wp:meta_key>_bbp_{key}</wp:meta_key>"
        f"<wp:meta_value>{value}</wp:meta_value></wp:postmeta>"
        for key, value in (meta | {"author_ip": "zzip"}).items()
    )
    return f"""<item><title>{text}</title><link>https://example.org/{id_}</link>
        <dc:creator>{by}</dc:creator><content:encoded><![CDATA[{text}\x0b]]></content:encoded>
        <wp:post_id>{id_}</wp:post_id><wp:post_date>2024-03-04 12:{id_:02}:00</wp:post_date>
        <wp:post_date_gmt>2024-03-04 10:{id_:02}:00</wp:post_date_gmt>
        <wp:status>{status}</wp:status><wp:post_parent>{parent}</wp:post_parent>
        <wp:post_type>{kind}</wp:post_type><wp:post_password>{password}</wp:post_password>
        {rows}</item>"""


def saved(tmp_path, *items):
    (path := tmp_path / "site.xml").write_text(f"{HEAD}{''.join(items)}</channel></rss>")
    return path


PUBLIC = [
    item(12, "reply", 10, "Thanks", reply_to=11, anonymous_name="G", anonymous_email="zzmail"),
    item(11, "reply", 10, "Socks"),
    item(10, "topic", 1, "Sleep", "closed", by="zzlogin@example.org"),
    item(13, "topic", 1, "Diet", by="zzlogin@example.org"),
]


def test_only_what_a_visitor_can_read_comes_in(tmp_path, community):
    path = saved(
        tmp_path,
        *PUBLIC,
        item(1, "forum", text="Open"),
        item(2, "forum", status="private"),
        item(3, "forum", status="hidden"),
        item(4, "forum", password="zzpassword"),
        *(item(3 + it, "forum", it) for it in (2, 3, 4)),
        *(item(20 + it, "topic", it) for it in range(2, 8)),
        *(
            item(30 + n, "reply", 13, status=it)
            for n, it in enumerate(["spam", "trash", "pending"])
        ),
        item(40, "reply", 13, reply_is_private=1),
        item(41, "topic", 1, status="spam"),
        item(42, "reply", 41),
        item(43, "reply", 99),
        item(44, "post"),
    )
    assert community.ingest(path, all_groups=True).added == 4
    assert waiting(community) == ["Diet"]
    again = community.ingest(path)
    assert (again.added, again.updated, again.unchanged) == (0, 0, 4)
    stored = workspace_bytes(tmp_path)
    for marker in b"zzsecret", b"zzlogin", b"zzmail", b"zzip", b"zzpassword":
        assert marker not in stored
    guest, _, topic, _ = (it for it in read_export(path) if isinstance(it, Post))
    assert (guest.author, guest.parent_id, guest.thread_id) == ("", "11", "10")
    assert (topic.author, topic.created_at) == ("5", datetime(2024, 3, 4, 10, 10, tzinfo=UTC))


def test_a_forum_that_closes_takes_its_posts_away(tmp_path, community):
    community.ingest(saved(tmp_path, *PUBLIC, item(1, "forum")))
    closed = saved(tmp_path, *PUBLIC, item(1, "forum", status="hidden"))
    assert community.ingest(closed).removed == 4


def test_a_forum_whose_parent_is_absent_needs_the_users_word(tmp_path, community):
    path = saved(tmp_path, *PUBLIC, item(1, "forum", 9, "Open"))
    with pytest.raises(InputError, match=r"Open \(id 1\) with 4 posts"):
        community.ingest(path)
    assert community.ingest(path, include_groups=["Open"]).added == 4


def test_a_blog_is_refused(tmp_path, community):
    with pytest.raises(InputError, match="no bbPress topics"):
        community.ingest(saved(tmp_path, item(1, "post")))


def test_the_sample(shared_data, community):
    report = community.ingest(shared_data / "formats/bbpress")
    assert report.added + sum(report.skipped.values()) == 10 + 19
    assert report.skipped == {"deleted": 3, "not published": 1, "spam": 4}
