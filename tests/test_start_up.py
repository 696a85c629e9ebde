"""A command imports only what it uses. Modules are counted, since times vary."""

import subprocess
import sys
import threading
import time

import pytest

import peerwell
from peerwell.lazy import part

NUMERICAL = {"numpy", "scipy", "tantivy", "onnxruntime", "wordfreq"}
FOR_FITS_AND_READERS = {
    *("sklearn", "numba", "polars", "scipy.optimize", "fastapi", "lxml", "markdown_it"),
    *("peerwell.recommend.recommender", "peerwell.imports"),
}
RUN = """
import sys
from peerwell.cli import main
try:
    main()
except SystemExit as end:
    assert not end.code
print(*sys.modules, file=sys.stderr)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One from which a post has been removed, and tidied away."""
    with peerwell.Community(tmp_path_factory.mktemp("start")) as community:
        community.configure(embedding_model="")
        post = {"author": "ann", "created_at": "2024-01-01", "text": "My pump beeps at night."}
        community.add_posts([post | {"post_id": "1"}, post | {"post_id": "2"}])
        community.add_posts([post | {"post_id": "2", "deleted": True}])
        community.tidy()
    return community.folder


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("settings", NUMERICAL | {"cryptography", "rapidfuzz", "peerwell.cli.evaluate"}),
        ("staff list", NUMERICAL),
        ("search pump", {"scipy", "wordfreq"}),
    ],
)
def test_a_command_imports_only_what_it_uses(folder, command, unwanted):
    arguments = [sys.executable, "-c", RUN, "-w", folder, *command.split()]
    loaded = set(
        subprocess.run(arguments, capture_output=True, text=True, check=True).stderr.split()
    )
    assert "peerwell.community" in loaded
    assert not loaded & (unwanted | FOR_FITS_AND_READERS)


def test_threads_that_ask_at_once_share_one_part():
    class Whole:
        @part
        def piece(self):
            time.sleep(0.02)
            return object()

    whole, found = Whole(), []
    threads = [threading.Thread(target=lambda: found.append(whole.piece)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [whole.piece] * 4
