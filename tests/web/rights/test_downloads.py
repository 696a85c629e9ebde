import re
import tempfile

import pytest
from polling import wait_until

from peerwell import Community
from peerwell.errors import InputError
from peerwell.rights.backups import restore


@pytest.fixture
def admin(client_as, community):
    community.add_posts(
        {"author": name, "created_at": "2024-05-01 09:00", "text": f"Hello from {name}"}
        for name in ("ana", "bo")
    )
    return client_as("admin")


def save(response, folder):
    path = folder / re.search(r'filename="(.+)"', response.headers["content-disposition"])[1]
    path.write_bytes(response.content)
    return path


def test_a_downloaded_backup_restores_without_those_erased_since(
    admin, community, tmp_path_factory, monkeypatch
):
    downloads, scratch, anew = map(tmp_path_factory.mktemp, ("downloads", "scratch", "anew"))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    backup = save(admin.post("/data/backup"), downloads)
    assert community.rights.audit()[0].sentence == "Made a backup."
    community.erase("bo")
    assert list(scratch.iterdir()) == []
    with pytest.raises(InputError, match="erasure list"):
        restore(backup, anew)
    save(admin.post("/data/erasures"), downloads)
    restore(backup, anew)
    with Community(anew) as restored:
        assert restored.posts()["author"].to_list() == ["ana"]


def test_a_members_data_is_theirs_alone_and_is_audited(admin, community):
    data = admin.post("/member/data", data={"member": "ana"}).text
    assert ("Hello from ana" in data, "Hello from bo" in data) == (True, False)
    entry = community.rights.audit()[0]
    assert (entry.sentence, entry.target) == ("Exported a member's data.", "ana")
    assert admin.post("/member/data", data={"member": "nobody"}).status_code == 404


def test_a_table_of_members_is_added(admin, community, site, monkeypatch):
    monkeypatch.setattr(site.state.worker, "prepare", lambda: None)
    table = {"file": ("members.csv", b"member,joined\nana,03/04/2024\n")}
    refused = admin.post("/data/members", files=table, data={"holds": "", "timezone": "Narnia"})
    assert (refused.status_code, 'value="Narnia"' in refused.text) == (400, True)
    with admin:
        admin.post("/data/members", files=table, data={"date_order": "dmy"})
        wait_until(lambda: site.state.worker.latest("members").state == "done")
    assert "2024-04-03" in admin.post("/member/data", data={"member": "ana"}).text
