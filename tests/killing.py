"""Kills a real `peerwell` process at a chosen point, as a power cut would."""

import os
import signal
import subprocess
import sys
from pathlib import Path

_RUN_UNTIL = """
import importlib, os, signal, sys

module, _, path = sys.argv.pop(1).partition(":")
calls_left = int(sys.argv.pop(1))
*parents, name = path.split(".")
owner = importlib.import_module(module)
for parent in parents:
    owner = getattr(owner, parent)
original = getattr(owner, name)

def deadly(*args, **kwargs):
    global calls_left
    calls_left -= 1
    if not calls_left:
        os.kill(os.getpid(), signal.SIGKILL)
    return original(*args, **kwargs)

setattr(owner, name, deadly)
from peerwell.cli import main
main()
"""


def kill_during(workspace: Path, *command: str | Path, at: str, call: int = 1) -> None:
    """Run `peerwell COMMAND`, and send it SIGKILL as it enters `at` for the `call`th time.

    `at` is "module:function" or "module:Class.method". Name the module in which the caller looks
    the function up. The test fails if the command ends without getting there.
    """
    ended = subprocess.run(
        [sys.executable, "-c", _RUN_UNTIL, at, str(call), *map(str, command)],
        env=os.environ | {"PEERWELL_WORKSPACE": str(workspace)},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert ended.returncode == -signal.SIGKILL, f"It never reached {at}: {ended.stderr}"
