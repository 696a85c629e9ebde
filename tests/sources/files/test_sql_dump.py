import io
from contextlib import suppress

import msgspec
import pytest
from discourse_dumps import copy_block, forum, sql
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from peerwell.errors import InputError
from peerwell.forums.discourse.backup.tables import FIRST_READING
from peerwell.sources import limits
from peerwell.sources.files.sql_dump import read_dump


class Note(msgspec.Struct):
    id: int
    body: str | None
    later: str = "absent"


HEADER = b"COPY public.notes (id, secret, body) FROM stdin;\n"
AWKWARD = ["\\N", "\\.", "\n\\.\n", "\t", "\r\n", "\u2028\x85", "\\\\n", HEADER.decode()]
CELLS = st.none() | st.lists(st.text() | st.sampled_from(AWKWARD), max_size=3).map("".join)
PIECES = [HEADER, b"\\.\n", b"\\N", b"\t", b"\n", b"\\", b"\\777", b"\\xff", b"1", b"1\ta\tb\n"]
fuzzed = settings(max_examples=150, deadline=None, database=None)


def notes(content):
    return list(read_dump(io.BytesIO(content), {"notes": Note}))


@seed(8)
@fuzzed
@given(
    st.lists(st.tuples(st.integers(-(2**53), 2**53), CELLS, CELLS), min_size=1, max_size=4),
    st.permutations(["id", "secret", "body"]),
    st.sampled_from(["", "public."]),
)
def test_rows_survive_a_round_trip(values, order, schema):
    rows = [dict(zip(("id", "secret", "body"), row, strict=True)) for row in values]
    rows = [{name: row[name] for name in order} for row in rows]
    blocks = [copy_block(name, rows) for name in (schema + "a", schema + "notes", "other.notes")]
    assert notes("".join(blocks).encode()) == [Note(row["id"], row["body"]) for row in rows]


@seed(8)
@fuzzed
@given(st.lists(st.binary(max_size=8) | st.sampled_from(PIECES), max_size=12).map(b"".join))
def test_garbage_gives_rows_or_an_input_error(garbage):
    for content in garbage, HEADER + garbage, HEADER + b"1\t\t" + garbage + b"\n\\.\n":
        with suppress(InputError):
            assert all(isinstance(note, Note) for note in notes(content))


@seed(8)
@fuzzed
@given(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4) | st.sampled_from(PIECES))
def test_a_damaged_backup_gives_rows_or_an_input_error(share, cut, garbage):
    content = sql(forum())
    at = int(share * len(content))
    with suppress(InputError):
        rows = read_dump(io.BytesIO(content[:at] + garbage + content[at + cut :]), FIRST_READING)
        assert {type(row) for row in rows} <= set(FIRST_READING.values())


def test_octal_and_hexadecimal_escapes_are_bytes_and_other_columns_stay_undecoded():
    assert notes(HEADER + b"1\t\xff\t\\303\\xa9\\q\r\n\\.\r\n") == [Note(1, "éq")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + b"1\tx\tprivate\n", "cut short"),
        (HEADER + b"1\tprivate\n\\.\n", "2 cells, not 3"),
        (HEADER + b"private\tx\ty\n\\.\n", "unreadable id"),
        (b"COPY notes (id) FROM stdin;\n\\.\n", "no column body"),
    ],
)
def test_an_error_says_where_and_quotes_no_cell(content, message):
    with pytest.raises(InputError, match=message) as raised:
        notes(content)
    assert "private" not in str(raised.value)


def test_a_long_row_is_refused_only_in_a_wanted_table(monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 100)
    long = b"COPY themes (a) FROM stdin;\n" + b"x" * 200 + b"\\.\n" + HEADER + b"\\.\n"
    assert notes(long + HEADER + b"1\ta\tb\n\\.\n") == [Note(1, "b")]
    with pytest.raises(InputError, match="over the limit"):
        notes(HEADER + b"1\ta\t" + b"x" * 200 + b"\n\\.\n")
