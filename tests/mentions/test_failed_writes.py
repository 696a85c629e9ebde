"""A write that fails ends a command with one line."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from peerwell.mentions.scan import read_scan


def run(*arguments, **options):
    command = [sys.executable, "-m", "peerwell", "mentions", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)


def test_a_scan_that_cannot_write_says_so_and_resumes(tmp_path):
    comment = {"link_id": "t3_a", "body": "I have asthma", "created_utc": 1_700_000_000}
    lines = (json.dumps(comment | {"id": f"c{n}"}) + "\n" for n in range(2000))
    (tmp_path / "RC.jsonl").write_text("".join(lines))
    arguments = ["scan", tmp_path / "RC.jsonl", "--out", tmp_path / "out"]
    failed = run(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
    )
    [line] = failed.stderr.splitlines()
    assert line.startswith(f"Error: Cannot write the scan to {tmp_path / 'out'}: File too large.")
    assert (failed.returncode, run(*arguments).returncode) == (1, 0)
    assert read_scan(tmp_path / "out")[1]["rows"] == 2000


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("options", [[], ["--toml"], ["--json"]])
def test_output_to_a_full_disk(options):
    with Path("/dev/full").open("w") as full:
        failed = run("lexicon", *options, stdout=full)
    assert failed.stderr == "Error: No space left on device.\n"
    assert failed.returncode == 1
