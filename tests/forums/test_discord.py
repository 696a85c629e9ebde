import json
import shutil

import pytest
from exports import waiting, workspace_bytes

from peerwell.errors import InputError
from peerwell.imports import read_export
from peerwell.records import Post
from peerwell.sources import ReadOptions


def message(id_, hour, author, text="Hello", kind="Default", bot=False, **more):
    at = f"2024-03-04T{int(hour):02}:{int(hour % 1 * 60):02}:00.123+01:00"
    user = {"id": str(author), "name": f"user{author}", "isBot": bot}
    return {"id": str(id_), "type": kind, "timestamp": at, "content": text, "author": user} | more


def save(folder, id_, name, messages, kind="GuildTextChat", parent=(1, "Chat"), guild="7"):
    channel = {"id": str(id_), "type": kind, "name": name}
    channel |= {"categoryId": str(parent[0]), "category": parent[1]}
    content = {"guild": {"id": guild}, "channel": channel, "messages": messages}
    folder.mkdir(exist_ok=True)
    (path := folder / f"{id_}.json").write_text(json.dumps(content, indent=2))
    return path


@pytest.fixture
def server(tmp_path):
    folder = tmp_path / "server"
    general = [
        message(100, 1, 1, "Answered at once"),
        message(101, 1.5, 2),
        message(102, 4, 1, "Answered by a reply"),
        message(103, 6, 3, "Answered by name"),
        message(104, 8, 4, "Only a bot came"),
        message(105, 8.1, 9, "zzbot", bot=True),
        message(106, 8.2, 5, "zzjoin", "GuildMemberJoin"),
        message(107, 10, 2, kind="Reply", reference={"messageId": "102"}),
        message(108, 12, 2, "<@3> hi", mentions=[{"id": "3", "name": "user3"}]),
        message(109, 12.1, 6, "Made into a thread"),
    ]
    save(folder, 10, "general", general)
    in_thread = [message(110, 13, 2, "", "21"), message(111, 13, 2)]
    save(folder, 109, "Socks", in_thread, "GuildPublicThread", (10, "general"))
    save(folder, 120, "Diet", [message(120, 14, 1)], "GuildPublicThread", (11, "questions"))
    save(folder, 12, "staff", [message(130, 1, 1, "zzstaff")])
    save(folder, 140, "zzname", [message(140, 1, 1, "zzthread")], "GuildPrivateThread", (10, "g"))
    save(folder, 13, "zzname", [message(150, 1, 1, "zzdirect")], "DirectTextChat", guild="0")
    return folder


def test_only_named_channels_come_in_and_waiting_is_true(server, tmp_path, community):
    path = shutil.make_archive(tmp_path / "server", "zip", server)
    with pytest.raises(InputError, match=r"general \(id 10\) with 9 posts"):
        community.ingest(path)
    report = community.ingest(path, include_groups=["#General", "11"])
    assert report.added == 10
    assert "staff (id 12) with 1 post." in report.notices[0]
    assert waiting(community) == ["Diet", "Only a bot came"]
    again = community.ingest(path)
    assert (again.added, again.updated, again.unchanged) == (0, 0, 10)
    stored = workspace_bytes(tmp_path)
    assert b"@user3 hi" in stored
    for marker in b"zzbot", b"zzjoin", b"zzstaff", b"zzthread", b"zzdirect", b"zzname":
        assert marker not in stored


def test_all_means_the_channels_of_that_day(server, community):
    assert community.ingest(server, all_groups=True, exclude_groups=["staff"]).added == 10
    save(server, 14, "later", [message(160, 1, 1)])
    assert community.ingest(server).added == 0


def test_a_name_that_two_channels_share_is_refused(server, community):
    save(server, 14, "general", [message(160, 1, 1)], parent=(2, "Staff"))
    with pytest.raises(InputError, match="several channels are called 'general'"):
        community.ingest(server, include_groups=["general"])


def test_a_long_file_is_read_in_blocks_and_a_cut_one_refused(tmp_path):
    path = save(tmp_path, 10, "general", [message(n, 1, 1, "word " * 9000) for n in range(40)])
    options = ReadOptions(all_groups=True)
    assert sum(isinstance(it, Post) for it in read_export(path, options)) == 40
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        list(read_export(path, options))


def test_the_samples(shared_data, community):
    folder = shared_data / "formats/discord"
    with pytest.raises(InputError, match="only direct messages"):
        community.ingest(folder / "GC_3A_5M.json", all_groups=True)
    report = community.ingest(folder, all_groups=True)
    assert (report.added, report.skipped) == (4, {"private": 6, "repeated": 1})
