import zipfile

from peerwell.store.vault import KEY_FILE, Vault

SECRET = "ptarmigan-pässword"


def test_a_secret_is_kept_replaced_and_removed(community):
    vault = Vault(community.database)
    vault.put("mail", "old")
    vault.put("mail", SECRET)
    assert Vault(community.database).get("mail") == SECRET
    vault.remove("mail")
    assert (vault.get("mail"), vault.is_lost("mail")) == ("", False)


def test_a_backup_holds_neither_a_secret_nor_its_key(community, tmp_path):
    Vault(community.database).put("mail", SECRET)
    key_file = community.folder / KEY_FILE
    assert key_file.stat().st_mode & 0o077 == 0
    (tmp_path / "elsewhere").mkdir()
    community.rights.backup(backup := tmp_path / "elsewhere" / "backup.zip")
    with zipfile.ZipFile(backup) as archive:
        held = b"".join(map(archive.read, archive.namelist()))
    assert SECRET.encode() not in held
    assert key_file.read_bytes() not in held


def test_with_a_damaged_key_old_secrets_are_lost_and_new_ones_work(community):
    vault = Vault(community.database)
    vault.put("mail", SECRET)
    (community.folder / KEY_FILE).write_bytes(b"")
    vault.put("chat", "new")
    assert (vault.is_lost("mail"), vault.get("mail"), vault.get("chat")) == (True, "", "new")
