import shutil
from collections import Counter
from datetime import UTC, datetime

import py7zr
import pytest

from peerwell.errors import InputError
from peerwell.imports import read_export
from peerwell.records import Group, Member, Post, Skipped
from peerwell.sources import ReadOptions

DATE = 'CreationDate="2024-03-05T09:15:00.000"'
FILES = {
    "Posts": f"""
        <row Id="2" PostTypeId="2" ParentId="1" {DATE} Score="-1" Body="a&#x0E;b&#xD83D;\x01c" />
        <row Id="1" PostTypeId="1" {DATE} OwnerUserId="7" Title="Why?" Tags="|a|c#|"
             Body="&lt;blockquote&gt;theirs&lt;/blockquote&gt;&lt;p&gt;mine&#xA;too&lt;/p&gt;" />
        <row Id="3" PostTypeId="1" {DATE} Tags="&lt;b&gt;&lt;d&gt;" DeletionDate="2024-04-01" />
        <row Id="4" PostTypeId="2" ParentId="3" {DATE} OwnerUserId="8" Body="orphan" />
        <row Id="5" PostTypeId="5" {DATE} Body="wiki" />""",
    "Comments": f"""
        <row Id="1" PostId="2" {DATE} UserId="7" Text="**See** [this](https://example.org) &lt;7" />
        <row Id="2" PostId="4" {DATE} UserId="8" Text="orphan" />""",
    "Users": '<row Id="7" DisplayName="Ann" /><row Id="8" DisplayName="Bob" />',
}


@pytest.fixture
def dump(tmp_path):
    (tmp_path / "site").mkdir()
    for name, rows in FILES.items():
        xml = f'\ufeff<?xml version="1.0" encoding="utf-8"?>\n<!-- Licence -->\n<r>{rows}</r>'
        (tmp_path / "site" / f"{name}.xml").write_text(xml, "utf-8", newline="\r\n")
    return tmp_path / "site"


def test_an_untidy_dump(dump):
    records = list(read_export(dump))
    answer, question, comment = (record for record in records if isinstance(record, Post))
    assert [(p.id, p.thread_id, p.parent_id, p.author, p.channel) for p in (answer, comment)] == [
        ("2", "1", "1", "", "answer"),
        ("c1", "1", "2", "7", "comment"),
    ]
    assert [answer.text, question.text, comment.text] == ["abc", "mine\ntoo", "See this <7"]
    assert (question.title, question.groups, question.url) == ("Why?", ("a", "c#"), "/q/1")
    assert question.created_at == datetime(2024, 3, 5, 9, 15, tzinfo=UTC)
    assert [record for record in records if not isinstance(record, Post)] == [
        Skipped("deleted", "3", "3", edited_at=datetime(2024, 4, 1, tzinfo=UTC)),
        Skipped("deleted", "4", "3"),
        Skipped("not a question or answer", "5"),
        Skipped("deleted", "c2", "3"),
        Member("7", "Ann", "/users/7"),
        Group("a", "a", "/questions/tagged/a"),
        Group("c#", "c#", "/questions/tagged/c%23"),
    ]


def test_archives_read_as_the_folder_does(dump, tmp_path):
    with py7zr.SevenZipFile(tmp_path / "site.7z", "w") as archive:
        archive.writeall(dump, "site")
    zipped = shutil.make_archive(tmp_path / "site", "zip", dump)
    expected = list(read_export(dump))
    assert list(read_export(tmp_path / "site.7z")) == list(read_export(zipped)) == expected


def test_a_locked_or_cut_7z_is_refused(dump, tmp_path):
    path = tmp_path / "site.7z"
    with py7zr.SevenZipFile(path, "w", password="secret") as archive:
        archive.writeall(dump, "site")
    with pytest.raises(InputError, match="password"):
        list(read_export(path))
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="cannot be unpacked"):
        list(read_export(path))


def test_excluding_a_tag_takes_answers_and_comments(dump):
    records = list(read_export(dump, ReadOptions(exclude_groups=("C#",))))
    excluded = {(r.post_id, r.thread_id) for r in records if r.reason == "excluded group"}
    assert excluded == {("1", "1"), ("2", "1"), ("c1", "1")}


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<!DOCTYPE r [<!ENTITY a "aa">]><r><row Body="&a;"/></r>', "line 1: a DOCTYPE"),
        ("<r>" * 100, "line 1: elements nest deeper"),
        ('<r>\n<row Id="1" Post', "line 2 is not valid XML"),
        ('<r>\n<row Id="1" PostTypeId="1"/></r>', "line 2: the row has no CreationDate"),
    ],
)
def test_bad_xml_is_refused_by_line(dump, xml, message):
    (dump / "Posts.xml").write_text(xml)
    with pytest.raises(InputError, match=f"^site: Posts.xml: {message}"):
        list(read_export(dump))


def test_a_real_dump(shared_data):
    records = read_export(shared_data / "formats" / "stackexchange")
    channels = Counter(record.channel for record in records if isinstance(record, Post))
    assert channels == {"question": 612, "answer": 1060, "comment": 3413}


def test_an_answer_listed_before_its_question_is_accepted(tmp_path, community):
    rows = FILES["Posts"].replace('Title="Why?"', 'Title="Why?" AcceptedAnswerId="2"')
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "Posts.xml").write_text(f"<posts>{rows}</posts>")
    community.ingest(tmp_path / "site")
    assert community.posts().filter("accepted")["post_id"].to_list() == ["2"]
