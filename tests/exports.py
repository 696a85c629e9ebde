"""What the tests of several readers ask of a workspace."""


def waiting(community):
    return sorted(it.thread.title for it in community.vitality.waiting(staff=True).page.items)


def workspace_bytes(tmp_path):
    files = (tmp_path / "workspace").rglob("*")
    return b"".join(file.read_bytes() for file in files if file.is_file())
