import os
from pathlib import Path

import pytest

import peerwell
from peerwell.errors import ModelUnavailableError
from peerwell.safety.harms import careful_judge
from peerwell.settings import Settings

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


@pytest.fixture
def spacy_model(monkeypatch):
    """spaCy's English model, from `make spacy-model` if it is there. Only CI insists on it."""
    from peerwell.mentions.grammar import MODEL_VARIABLE, load_parser

    for folder in Path(__file__).resolve().parents[1].glob(".venv/spacy/en_core_web_sm/en_*"):
        monkeypatch.setenv(MODEL_VARIABLE, str(folder))
    try:
        load_parser()
    except ModelUnavailableError:
        if os.environ.get("CI"):
            raise
        pytest.skip("spaCy's English model is not installed")


@pytest.fixture(scope="session")
def embedding_model():
    """The default model and its teacher, downloaded if need be. Only CI insists on having them."""
    model = Settings().embedding_model
    try:
        assert careful_judge(download=True).teacher
    except ModelUnavailableError:
        if os.environ.get("CI"):
            raise
        pytest.skip("the embedding model is out of reach")
    return model


@pytest.fixture(scope="session")
def mariadb(tmp_path_factory):
    """A server of the tests' own. Only CI insists on having it."""
    from sql_server import program, running_server

    if not program("mariadbd") and not os.environ.get("CI"):
        pytest.skip("MariaDB is not installed")
    with running_server(tmp_path_factory.mktemp("mariadb")) as server:
        yield server
