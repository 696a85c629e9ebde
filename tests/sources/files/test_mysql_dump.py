import io
import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymysql.converters import escape_string

from peerwell.errors import InputError
from peerwell.sources import limits
from peerwell.sources.files import mysql_statements
from peerwell.sources.files.mysql_dump import read_mysql_dump


class Note(msgspec.Struct):
    id: int
    words: str | None
    absent: int = 7


TABLE = b"""CREATE TABLE `notes` (
  `id` int(10) NOT NULL COMMENT 'a, b); it''s', `secret` blob, words enum('a,',')'),
  PRIMARY KEY (`id`,`words`(5)), KEY `k` (`id`)
) COMMENT='x;';
"""
WRITERS = [
    lambda text: f"'{escape_string(text)}'",
    lambda text: "'" + text.replace("\\", "\\\\").replace("'", "''") + "'",
    lambda text: f'"{escape_string(text)}"',
    lambda text: f"_binary '{escape_string(text)}'",
    lambda text: f"0x{text.encode().hex()}" if text else "''",
    lambda text: f"X'{text.encode().hex()}'",
]
TRICKS = ["'", '"', "\\", "`", "),(", ");\n", "\0", "\x1a", "\r\n", "-- ", "/*", "NULL", "é😴", "%"]
TRICKS += ["\nINSERT INTO `notes` VALUES (9,'','x');\n", "\nDELIMITER ;;\n", "\\n"]
TEXTS = st.lists(st.sampled_from(TRICKS) | st.text(max_size=5), max_size=40).map("".join)


def read(dump, **options):
    return list(read_mysql_dump(io.BytesIO(dump), {"notes": Note}, **options))


@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.lists(st.none() | TEXTS, min_size=1, max_size=6), st.integers(0, 999))
def test_any_text_comes_back_however_it_is_written_and_wherever_a_block_ends(texts, seed):
    pick = random.Random(seed).choice
    dump = TABLE.decode()
    for table in ("messages", "notes", "users"):
        columns = pick(["", "(`id`, `secret`, `words`) ", "(id, secret, words)"])
        start = f"{pick(['INSERT', 'REPLACE', 'INSERT  IGNORE'])} INTO {table} {columns}VALUES\n"
        cells = ["NULL" if text is None else pick(WRITERS)(text) for text in texts]
        rows = [f"({id_},{pick(cells)}, {cell})" for id_, cell in enumerate(cells)]
        dump += f"-- it's {table}\n{start}" + pick([",", ",\r\n", f";\n{start}"]).join(rows) + ";\n"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mysql_statements, "_BLOCK", pick([1, 7, 64]))
        patch.setattr(mysql_statements, "_AHEAD", len(TABLE))
        assert read(dump.encode()) == [Note(*pair) for pair in enumerate(texts)]


WHOLE = (
    b"-- MariaDB dump 10.19\n"
    + TABLE
    + b"INSERT INTO other VALUES ('a;\\'b');\n"
    + b"DELIMITER ;;\nCREATE TRIGGER t BEGIN -- it's\nx; INSERT INTO notes VALUES (3,'','no');\n"
    + b"END ;;\nDELIMITER ;\n"
    + b"INSERT INTO notes VALUES (1,'\xff\xfe','caf\xc3\xa9'),(2,0xff,NULL);\n-- Dump completed"
)


def test_a_dump_cut_anywhere_is_refused():
    assert read(WHOLE) == [Note(1, "café"), Note(2, None)]
    for end in range(len("-- MariaDB dump 1"), len(WHOLE)):
        with pytest.raises(InputError, match="cut short"):
            read(WHOLE[:end])


def test_damage_gives_rows_or_a_plain_error_that_quotes_no_cell():
    chance, refused = random.Random(0), 0
    for _ in range(3000):
        dump = bytearray(WHOLE)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(dump))
            dump[at : at + chance.randint(0, 3)] = chance.choices(b"'\"`\\(),;x_b0 \n\xff", k=2)
        try:
            read(bytes(dump))
        except InputError as error:
            refused += 1
            assert "caf" not in str(error)
    assert 0 < refused < 3000


@pytest.mark.parametrize(
    ("names", "written", "meant"),
    [
        ("latin1", b"caf\xe9 \x93x\x94", "café “x”"),
        ("latin1", "café".encode(), "café"),
        ("cp1251", "сон".encode("cp1251"), "сон"),
        ("utf8mb4", b"caf\xc3\xa9 \xf0\x9f", "café \ufffd"),
    ],
)
def test_character_sets(names, written, meant):
    start = b"/*!40101 SET NAMES %s */;\n" % names.encode()
    assert read(start + TABLE + b"INSERT INTO notes VALUES (1,'','%s');" % written) == [
        Note(1, meant)
    ]


@pytest.mark.parametrize(
    ("dump", "said"),
    [
        (b"INSERT INTO notes VALUES (1,'','a');", "does not name the columns"),
        (b"INSERT INTO notes (id) VALUES (1);", "no column words"),
        (TABLE + b"INSERT INTO notes VALUES (1,'a');", "row 1 of notes does not fit"),
        (TABLE + b"INSERT INTO notes VALUES ('a','','');", "unreadable id"),
        (b"SET NAMES sjis;" + TABLE + b"INSERT INTO notes VALUES (1,'','');", "utf8mb4"),
    ],
)
def test_what_cannot_be_read_is_explained(dump, said):
    with pytest.raises(InputError, match=said):
        read(dump)


def test_a_huge_cell_matters_only_in_a_table_that_is_wanted(monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 1000)
    row = b" VALUES (1,'','%s');" % (b"a" * 3_000_000)
    assert read(TABLE + b"INSERT INTO attachments" + row) == []
    with pytest.raises(InputError, match="over the limit"):
        read(TABLE + b"INSERT INTO notes" + row)
