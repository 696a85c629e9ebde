"""What the tests of several readers ask of a workspace."""

from builders import stored_bytes


def waiting(community):
    return sorted(it.thread.title for it in community.vitality.waiting(staff=True).page.items)


def workspace_bytes(tmp_path):
    return stored_bytes(tmp_path / "workspace")
