from pathlib import Path

import pytest

import peerwell

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def no_embedding_model(monkeypatch):
    """Tests need no network unless they name a model themselves."""
    monkeypatch.setenv("PEERWELL_EMBEDDING_MODEL", "")


@pytest.fixture
def community(tmp_path):
    with peerwell.Community(tmp_path / "workspace") as opened:
        yield opened


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return SHARED / "data"
