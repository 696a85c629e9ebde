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


def dated(tmp_path, *dates):
    rows = [{"id": n, "text": "x", "published": date} for n, date in enumerate(dates)]
    documents = read_documents(library(tmp_path, *rows))
    return [item.published_at and item.published_at.isoformat() for item in documents]


@pytest.mark.parametrize(
    ("day", "spellings"),
    [
        ("2024-03-31", ["2024.03.31", "31.03.2024", "2024-03-31T23:30-05:00", 20240331]),
        ("2024-03-03", ["03/03/2024", "3 Mar 2024", "45354", 45354.5, "2024 Mar 3-9"]),
        ("2024-03-01", ["2024-03", "2024 Mar-Apr", "March 2024", "03/2024"]),
        ("2024-12-01", ["2024 Dec-2025 Jan"]),
        ("2024-01-01", ["2024", 2024, 2024.0, "2024 Spring", "2024-2025"]),
        ("1922-01-01", [1922, "1922-01", "1922-01-01 00:00:00"]),
    ],
)
def test_dates_as_in_a_posts_table_and_longer_periods(tmp_path, day, spellings):
    assert set(dated(tmp_path, *spellings)) == {f"{day}T00:00:00+00:00"}


def test_a_later_date_settles_the_order(tmp_path):
    found = dated(tmp_path, "03/04/2024", None, "1965", "", "13/04/2024")
    assert [day and day[:7] for day in found] == ["2024-04", None, "1965-01", None, "2024-04"]


@pytest.mark.parametrize(
    "date",
    ["2024-02-30", "2024-13-45", "2024-13", "1965-02-30", "30.02.2024", "03/04/2024", "soon"],
)
def test_an_impossible_or_ambiguous_date_names_its_row(tmp_path, date):
    with pytest.raises(InputError, match=f"row 2: .*{date}"):
        dated(tmp_path, "2024", date)
