import gzip
import json

import pytest

from peerwell.errors import InputError
from peerwell.records import Document
from peerwell.sources import read_documents


def library(tmp_path, *rows):
    path = tmp_path / "Leaflets.jsonl.gz"
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    return path


def test_the_collection_is_the_arguments_then_the_rows_then_the_files(tmp_path):
    path = library(
        tmp_path,
        {"_id": 1, "title": "Pumps", "text": "a1c <7"},
        {"id": "b", "text": "More", "collection": "nhs", "technicality": 0.5, "url": "/b"},
    )
    assert list(read_documents(path, None)) == [
        Document("1", "Leaflets", "Pumps", "a1c <7"),
        Document("b", "nhs", "", "More", "/b", 0.5),
    ]
    assert {document.collection for document in read_documents(path, "all")} == {"all"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "x"}, "it has no id"),
        ({"id": "b", "abstract": "x"}, "it has neither title nor text"),
        ({"id": "b", "text": "x", "technicality": 7}, "technicality is 7"),
    ],
)
def test_a_bad_document_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=f"Leaflets.jsonl.gz: row 2: {message}"):
        list(read_documents(library(tmp_path, {"id": "a", "text": "x"}, row)))


def test_a_column_that_is_not_used_is_named(community, tmp_path):
    path = library(tmp_path, {"id": "a", "title": "Pumps", "Abstract": "Change the set"})
    [notice] = community.add_documents(path).notices
    assert notice.startswith("Leaflets.jsonl.gz: These columns were not used: Abstract.")
    assert not community.add_documents(path, columns={"text": "Abstract"}).notices
