"""A scan of tables leaves out, and tells, what an import of them does."""

import io
import json

import pytest
from typer.testing import CliRunner

from peerwell.cli.app import app
from peerwell.mentions.public_posts import public_posts
from peerwell.mentions.scan import ScanOptions, read_scan, scan_files, scan_stream

HEADER = "id,thread_id,parent_id,date,private,deleted,author,text\n"


def table(path, rows):
    """Each row stops before its author. Its text ends with the file's name and the post's id."""
    lines = [f"{row},ann,I have asthma {path.stem}{row.split(',')[0]}\n" for row in rows]
    path.write_text(HEADER + "".join(lines))
    return path


def written(tmp_path, *tables):
    scan_files(tables, tmp_path / "out", ScanOptions(with_text=True, piece_bytes=2048))
    return sorted(text.split()[-1] for text in read_scan(tmp_path / "out")[0].collect()["text"])


def run(*arguments):
    return CliRunner().invoke(app, ["mentions", *map(str, arguments)], catch_exceptions=False)


THREADS = {
    "a thread with an id of its own": (["11,7,,2024-03-01,1,0", "13,7,,2024-03-03,0,0"], []),
    "a reply on the same day": (["11,7,,2024-03-01,1,0", "13,7,,2024-03-01,0,0"], []),
    "a whisper in a public thread": (
        ["11,7,,2024-03-01,0,0", "12,7,,2024-03-02,1,0", "13,7,,2024-03-03,0,0"],
        ["t11", "t13"],
    ),
    "replies that name only a parent": (
        ["11,,,2024-03-01,1,0", "12,,11,2024-03-02,0,0", "13,,12,2024-03-03,0,0"],
        [],
    ),
    "a chain through a deleted post": (
        [
            "11,7,,2024-03-01,1,0",
            "12,7,11,2024-03-02,0,0",
            "13,,12,2024-03-03,0,1",
            "14,,13,2024-03-04,0,0",
        ],
        [],
    ),
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("case", THREADS)
def test_a_private_thread_goes_as_it_does_in_an_import(community, tmp_path, case, order):
    rows, kept = THREADS[case]
    path = table(tmp_path / "t.csv", [*rows, "90,9,,2024-03-01,0,0"][::order])
    community.ingest(path)
    imported = sorted(post.text.split()[-1] for post in public_posts(community.database))
    assert written(tmp_path, path) == imported == [*kept, "t90"]


def test_a_deletion_holds_across_tables_for_the_same_id_and_time(tmp_path):
    first = table(tmp_path / "a.csv", ["1,,,2024-03-01,0,0", "2,,,2024-03-02,0,0"])
    second = table(tmp_path / "b.csv", ["1,,,2024-03-01T01:00+01:00,0,1", "2,,,2023-05-05,0,1"])
    assert written(tmp_path, first, second) == ["a2"]


def test_the_scan_and_its_report_name_the_columns_that_were_not_used(tmp_path):
    tables = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path in tables:
        path.write_text("author,date,text,Mood\nann,2024-03-01,I have asthma,low\n")
    told = "a.csv and 1 more: These columns were not used: Mood."
    assert told in run("scan", *tables, "--out", tmp_path / "out").stdout
    assert told in run("report", tmp_path / "out").stderr


GERMAN = "Seit drei Wochen habe ich jeden Morgen starke Kopfschmerzen und kann kaum noch schlafen"
ENGLISH = "For three weeks I have had a bad headache every morning and I can hardly sleep"


@pytest.mark.parametrize(("text", "warned"), [(GERMAN, True), (ENGLISH, False)])
def test_posts_that_are_not_in_english_bring_a_warning(tmp_path, text, warned):
    path = tmp_path / "t.csv"
    path.write_text("author,date,text\n" + "".join(f"a{n},2024-03-01,{text}\n" for n in range(9)))
    assert ("English only" in run("scan", path, "--out", tmp_path / "out").stdout) == warned
    assert ("English only" in run("report", tmp_path / "out").stderr) == warned


def test_a_slow_stream_brings_that_warning_too(tmp_path):
    class Slow(io.BytesIO):
        def read1(self, _size):
            return self.readline()

    tweet = {
        "text": GERMAN,
        "user": {"id_str": "u"},
        "created_at": "Thu Mar 10 23:12:12 +0000 2016",
    }
    lines = "".join(json.dumps(tweet | {"id_str": str(n)}) + "\n" for n in range(9))
    manifest = scan_stream(Slow(lines.encode()), tmp_path / "out", ScanOptions(piece_bytes=1))
    assert "English only" in manifest["notices"][0]
