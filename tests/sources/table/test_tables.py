"""A table as people save it gives the clean file's posts, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import tarfile
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from peerwell.errors import InputError
from peerwell.imports import read_export
from peerwell.records import Post, Unthreaded
from peerwell.sources import ReadOptions, limits
from peerwell.text.markup import plain_text

seeded = settings(derandomize=True, database=None, deadline=None)

HEADER = ["post_id", "author", "created_at", "text", "views"]
ROWS = [
    ["007", "José", "2024-03-05 09:15:00", 'Said "hi", then; left\nearly', "1234"],
    ["8", "Zoë", "2024-03-25 10:00:00", "Fine", ""],
]
POSTS = [
    Post("007", "José", datetime(2024, 3, 5, 9, 15, tzinfo=UTC), text=ROWS[0][3], views=1234),
    Post("8", "Zoë", datetime(2024, 3, 25, 10, tzinfo=UTC), text="Fine"),
]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(data):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        item = tarfile.TarInfo("./export/posts.csv")
        item.size = len(data)
        archive.addfile(item, io.BytesIO(data))
    return content.getvalue()


def workbook(sheets, top=0):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "d/m/yy h:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, top):
                sheet.write_row(number, top, row)
    return content.getvalue()


def parquet():
    content = io.BytesIO()
    frame = pl.DataFrame(ROWS, schema=HEADER, orient="row")
    frame.with_columns(
        pl.col("created_at").str.to_datetime(), pl.col("views").cast(pl.Float64, strict=False)
    ).write_parquet(content)
    return content.getvalue()


CLEAN = delimited([HEADER, *ROWS])
TYPED = [
    HEADER,
    ["007", "José", POSTS[0].created_at.replace(tzinfo=None), ROWS[0][3], 1234],
    [8, "Zoë", POSTS[1].created_at.replace(tzinfo=None), "Fine"],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "clean": CLEAN,
    "tabs": delimited([HEADER, *ROWS], delimiter="\t"),
    "semicolons": delimited([HEADER, *ROWS], delimiter=";").replace("1234", "1.234,00"),
    "sep line": "sep=;\n" + delimited([HEADER, *ROWS], delimiter=";"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "excel": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "excel in Europe": delimited([HEADER, *ROWS], delimiter=";").encode("cp1252"),
    "utf-16": delimited([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "title": delimited([["Posts; by author, date"], [], HEADER, ROWS[0], [""] * 5, ROWS[1], []]),
    "headers": delimited([[" Post ID", "USERNAME", "Created\nAt", "Body ", "Views", ""], *ROWS]),
    "joined": delimited([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "formula id": CLEAN.replace("007", '="007"').replace("\n8,", "\n8.0,"),
    "json lines": "\n\n".join(map(json.dumps, OBJECTS)),
    "json list": json.dumps(OBJECTS),
    "indented json list": json.dumps(OBJECTS, indent=2),
    "json in an object": json.dumps({"count": 2, "posts": OBJECTS}),
    "indented json in an object": json.dumps({"count": 2, "posts": OBJECTS}, indent=2),
    "data explorer json": json.dumps({"success": True, "columns": HEADER, "rows": ROWS}),
    "phpmyadmin json": json.dumps([{"type": "header"}, {"type": "table", "data": OBJECTS}]),
    "backslashed quotes": CLEAN.replace('""', '\\"'),
    "backslashed quotes and break": CLEAN.replace('""', '\\"').replace("left\n", "left\\n"),
    "mysql batch": "".join("\t".join(row).replace("\n", "\\n") + "\n" for row in (HEADER, *ROWS)),
    "mysql outfile": "".join(
        "\t".join(row).replace("\n", "\\\n") + "\n" for row in (HEADER, *ROWS)
    ),
    "gz": gzip.compress(CLEAN.encode()),
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zst": zstandard.compress(CLEAN.encode()),
    "zip": zipped({"a/posts.csv": CLEAN, "__MACOSX/a/._posts.csv": "x", "README.txt": "x"}),
    "tar": tarred(CLEAN.encode()),
    "parquet": parquet(),
    "xlsx": workbook({"Notes": [["About"]], "Empty": [], "Posts": TYPED}, top=2),
    "zipped xlsx": zipped({"posts.xlsx": workbook({"Posts": TYPED})}),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "export.csv"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        records = read_export(path, ReadOptions(**options))
        return [record for record in records if record != Unthreaded()]

    return read


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_posts(read, way):
    assert read(SAVED[way]) == POSTS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("plain_rows", [0, 300])
@pytest.mark.parametrize(
    "text",
    [
        *("J'ai très mal à la tête", "Grüße aus Köln", "¿Qué tal, niño?", "Não há coração"),
        *("Blåbær på øya", "È così", "It’s £5 – “fine”…", "costs €5", "37°C", "½ of 5 µg", "œuf"),
    ],
)
def test_western_text_needs_no_option(read, text, plain_rows, encoding):
    content = "author;date;text\r\n" + "ann;2024-01-01;Fine\r\n" * plain_rows
    records = read(f"{content}bo;2024-01-02;{text}\r\n".encode(encoding))
    assert [it.text for it in records if isinstance(it, Post)][-1] == text


def test_a_named_encoding_is_used(read):
    content = "author,date,text\nola,2024-01-01,Boli mnie głowa\n".encode("cp1250")
    assert read(content, encoding="cp1250")[0].text == "Boli mnie głowa"


REFUSED = {
    "it is empty": "",
    "line 2 is not UTF-8 text.*--encoding": f"{CLEAN[:37]}1,Оля,,Болит голова".encode("cp1251"),
    "no column for author among 'post_id', 'Nick'.*--column author=": CLEAN.replace(
        "author", "Nick"
    ),
    "two columns are called": CLEAN.replace("views", "Author"),
    "row 3 has 7 cells": CLEAN.replace("Fine", "Fine, thanks, all"),
    "row 3 has a quote": CLEAN.replace("Fine", '"Fine'),
    "row 3: created_at is 'soon'": CLEAN.replace(ROWS[1][2], "soon"),
    "row 3: its created_at is empty": CLEAN.replace(ROWS[1][2], ""),
    "row 2: the id 1.2E.17 was rounded": CLEAN.replace("007", "1.2E+17"),
    "row 2: the id .* was rounded": workbook({"A": [HEADER, [10**17, *ROWS[0][1:]]]}),
    "row 2: views is 'many'": CLEAN.replace("1234", "many"),
    "row 6: created_at": workbook({"A": [*TYPED, [9, "ann", "soon"]]}, top=2),
    "row 3 is not JSON": SAVED["json lines"][:-5],
    "nested too deeply": '{"a":' + "[" * 100_000,
    "its JSON breaks on line 1": SAVED["json list"][:-5],
    "holds no list of posts": '{\n  "name": "ours"\n}',
    "another JSON value starts on line 2": "[]\n[]",
    "damaged or cut short": SAVED["gz"][:-12],
    "zip file version": SAVED["zip"].replace(b"\x14\x03\x14\x00", b"\x14\x03\x7f\x00"),
    "2 tables .a.csv, b.csv.": zipped({"a.csv": CLEAN, "b.csv": CLEAN}),
    "any of A, B.*--sheet": workbook({"A": TYPED, "B": TYPED}),
    "not an export that Peerwell recognises": "--\n-- PostgreSQL database dump\n",
    "row 3: a text has 500,001 characters": CLEAN.replace("Fine", "x" * 500_001),
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_unreadable_file_gets_one_line(read, message):
    with pytest.raises(InputError, match=f"^export.csv: .*{message}") as refusal:
        read(REFUSED[message])
    assert "\n" not in str(refusal.value)


def test_options_settle_what_a_file_cannot(read):
    assert read(CLEAN.encode("cp1252"), encoding="cp1252") == POSTS
    assert read(CLEAN.replace("author", "Nick"), columns={"author": "nick"}) == POSTS
    assert read(workbook({"A": TYPED[:2], "B": TYPED}), sheet="b") == POSTS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timezone": "Mars/Base"}, "--timezone"),
        ({"encoding": "rot13"}, "--encoding"),
        ({"date_order": "dym"}, "--date-order"),
        ({"columns": {"writer": "author"}}, "can be named as 'writer'"),
        ({"columns": {"private": "Secret"}}, "no column called 'Secret'"),
        ({"exclude_groups": ("Staf",)}, "'Staf' cannot be left out"),
    ],
)
def test_a_mistyped_option_is_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)


def test_unused_columns_are_reported(read):
    assert "not used: Mood." in read(CLEAN.replace("views", "Mood"))[-1].text


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        list(read_export(tmp_path / "gone.csv"))


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("LINE_CHARACTERS", CLEAN + "x" * 2000, "line 5 is over the limit"),
        ("EXPANSION_FREE_BYTES", bz2.compress(CLEAN.encode() + b" " * 10**6), "unpacks to over"),
        ("EXPANSION_FREE_BYTES", zipped({"a.csv": CLEAN + " " * 10**6}), "unpacks to over"),
        ("SHEET_CELLS", workbook({"A": TYPED}, top=50), "a sheet spans over"),
    ],
    ids=["line", "bz2", "zip", "sheet"],
)
def test_limits(read, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match=message):
        read(content)


def test_progress_reaches_the_files_size(tmp_path):
    path = tmp_path / "posts.csv.gz"
    size = path.write_bytes(SAVED["gz"])
    calls = []
    list(read_export(path, progress=lambda *call: calls.append(call)))
    assert calls[-1] == ("Reading rows", size, size)


WORD = st.text(st.characters(categories=["L", "N"], include_characters=",;|\"'"), max_size=8)


@seeded
@given(
    texts=st.lists(st.tuples(WORD, st.sampled_from(" \t\n"), WORD), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    header=st.permutations(["author", "created_at", "text"]),
)
def test_text_in_any_script_survives_any_dialect(read, texts, delimiter, quoting, encoding, header):
    texts = [plain_text(f"x{''.join(parts)}x") for parts in texts]  # by chance, some look garbled
    rows = [{"author": "ann", "created_at": "2024-01-01", "text": text} for text in texts]
    grid = [header, *([row[name] for name in header] for row in rows)]
    saved = delimited(grid, delimiter=delimiter, quoting=quoting, lineterminator="\r\n")
    assert [post.text for post in read(saved.encode(encoding))] == texts


@settings(seeded, max_examples=300)
@given(st.sampled_from(list(SAVED)), st.floats(0, 1), st.binary(max_size=4), st.booleans())
def test_damage_gives_posts_or_one_line_and_never_a_crash(read, way, where, noise, cut):
    content = SAVED[way].encode() if isinstance(SAVED[way], str) else SAVED[way]
    place = int(where * len(content))
    try:
        records = read(content[:place] + noise + (b"" if cut else content[place + len(noise) :]))
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert all(post.id and post.created_at.tzinfo for post in records if isinstance(post, Post))


def posts_in(path, text):
    path.write_text(text, "utf-8")
    return [record for record in read_export(path) if isinstance(record, Post)]


def test_plain_tsv_may_start_a_text_with_a_quotation(tmp_path):
    text = 'author\tdate\ttext\na\t2024-03-01\t"Brittle" diabetes\nb\t2024-03-02\t"One\ntwo"\n'
    found = posts_in(tmp_path / "posts.tsv", text)
    assert [post.text for post in found] == ['"Brittle" diabetes', "One\ntwo"]


def test_plain_tsv_may_leave_a_quotation_open(tmp_path):
    text = 'author\tdate\ttext\na\t2024-03-01\t"Oh dear\nb\t2024-03-02\tA 5" scar\n'
    assert [post.text for post in posts_in(tmp_path / "a.tsv", text)] == ['"Oh dear', 'A 5" scar']


@pytest.mark.parametrize(
    "texts",
    [
        [r"It is in C:\new\tables"],
        [r"$\nu$ and $\alpha$", r"$\beta$", r"$\theta$"],
        ["One\nline", r"Type \n for a break"],
        ["Hm :\\", r"yes\no? ¯\_(ツ)_/¯\maybe", "Fine"],
    ],
)
@pytest.mark.parametrize("delimiter", ",\t")
def test_backslashes_that_escape_nothing_stay(read, texts, delimiter):
    rows = [["author", "date", "text"], *(["ann", "2024-03-01", text] for text in texts)]
    assert [post.text for post in read(delimited(rows, delimiter=delimiter))] == texts


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (r'"She said \"no\""', 'She said "no"'),
        (r'"5\", or so"', '5", or so'),
        (r'"a\\b \"c"', r'a\b "c'),
    ],
)
def test_quotes_escaped_by_a_backslash(read, cell, text):
    content = f'author,date,text\nann,2024-03-01,{cell}\nbo,2024-03-02,"Next, please"\n'
    assert [post.text for post in read(content)] == [text, "Next, please"]


def test_a_last_row_that_is_cut_off_does_not_pass_as_public(tmp_path):
    text = "author,date,text,private\na,2024-03-01,Hi,0\nb,2024-03-02,my secret is th"
    with pytest.raises(InputError, match="row 3 stops after 3 of 4 cells"):
        posts_in(tmp_path / "posts.csv", text)
    assert len(posts_in(tmp_path / "posts.csv", text + "\n")) == 2


def test_a_header_too_far_down_names_the_limit(tmp_path):
    with pytest.raises(InputError, match="first 50 rows"):
        posts_in(tmp_path / "posts.csv", "note\n" * 50 + "author,date\na,2024-03-01\n")


def test_a_pipe_is_named_as_the_cause(tmp_path):
    os.mkfifo(tmp_path / "posts.csv")
    with pytest.raises(InputError, match="it is a pipe"):
        list(read_export(tmp_path / "posts.csv"))
