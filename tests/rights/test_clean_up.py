"""An erasure holds, and says what is left, when its clean-up fails."""

import errno
from itertools import count

import pytest
from builders import workspace_holds
from typer.testing import CliRunner

import peerwell
from peerwell.cli.app import app
from peerwell.jobs.schedule import Schedule


@pytest.mark.parametrize(
    ("step", "error"),
    [
        ("peerwell.search.lexical.LexicalIndex.update", ValueError("Data corrupted")),
        ("os.fsync", OSError(errno.ENOSPC, "No space left on device")),
        ("peerwell.rights.models.refit_screens", MemoryError()),
    ],
    ids=["damaged index", "full disk", "failed refit"],
)
def test_erased_with_clean_up_pending(forum, monkeypatch, step, error):
    def fail(*_):
        raise error

    with monkeypatch.context() as broken:
        broken.setattr(step, fail)
        ran = CliRunner().invoke(app, ["-w", str(forum.folder), "erase", "zelda"])
        assert (ran.exit_code, "Erased zelda, clean-up pending" in ran.output) == (0, True)
        [entry] = forum.rights.audit()
        assert (entry.actor, entry.sentence) == ("command line", "Erased a member.")
        assert not forum.has_member("zelda")
        assert any("clean-up is pending" in fault for fault in forum.faults())
        assert Schedule(forum, clock=count(step=3600).__next__).next_due() == "tidy"
        peerwell.Community(forum.folder).close()
    with peerwell.Community(forum.folder) as reopened:
        assert reopened.faults() == []
        assert not workspace_holds(reopened, "wombat")
