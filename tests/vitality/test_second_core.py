import pytest
from builders import post

import peerwell
from peerwell.vitality import second_core, status


@pytest.mark.parametrize("program", [None, "/no/such/python", "false"])
def test_a_fit_leaves_the_groups_judged_whichever_process_does_it(tmp_path, monkeypatch, program):
    monkeypatch.setattr(second_core, "_FEWEST_POSTS", 0)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    if program:
        monkeypatch.setattr("sys.executable", program)
    else:
        monkeypatch.setattr(status, "save_statuses", lambda _: pytest.fail("judged here"))
    with peerwell.Community(tmp_path) as community:
        community.configure(embedding_model="")
        community.add_posts([post("a", "ann", 1, group="Sleep")])
        community.fit()
        assert community.database.column("SELECT status FROM group_status") == ["new"]
