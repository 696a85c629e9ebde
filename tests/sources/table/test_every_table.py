"""Every table that Peerwell reads gives the same result, however it was saved."""

import csv
import gzip
import io
import re
import zipfile

import py7zr
import pytest
import typer.main
import xlsxwriter
from builders import write_jsonl

from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.imports import read_export
from peerwell.labelling.tables import read_answers, read_candidates
from peerwell.mentions.corpus import read_corpus
from peerwell.research.camps.tables import read_ratings
from peerwell.safety.screen_files import read_labels, read_terms
from peerwell.search.judged import read_judged
from peerwell.sources import ReadOptions, read_documents
from peerwell.sources.table.members import read_members
from peerwell.sources.table.memberships import read_memberships

TEXT, OTHER = 'Zoë said "hi", then; left', "Сахар 血糖"
EARLY, LATE = "2024-03-05 09:15", "2024-03-25 10:00"


def listed(read):
    return lambda path, options: list(read(path, options))


def qrels(path, options):
    write_jsonl(path.with_name("queries.jsonl"), [{"_id": "007", "text": "gout"}])
    path.with_name("corpus.jsonl").touch()
    path.replace(path.with_name("qrels.tsv"))
    given = {name: value for name, value in vars(options).items() if name != "id_key"}
    return read_judged(path.parent, **given).gains


TABLES = {  # the first column is one that the reader needs
    "posts": (
        listed(read_export),
        [["author", "post_id", "created_at", "text"],
         ["Zoë", "007", EARLY, TEXT], ["008", "2", LATE, OTHER]],
    ),
    "members": (listed(read_members), [["member", "joined_at"], ["007", EARLY], ["Zoë", LATE]]),
    "memberships": (
        listed(read_memberships),
        [["member", "group", "joined_at"], ["007", OTHER, EARLY], ["Zoë", "01", LATE]],
    ),
    "label items": (
        read_candidates,
        [["text", "id", "probability"], [TEXT, "007", "0.25"], [OTHER, "8", "1"]],
    ),
    "label answers": (
        lambda path, options: read_answers(path, str, options),
        [["item", "labeller", "answer"], ["007", "Zoë", "worry"], ["8", OTHER, "none"]],
    ),
    "mention labels": (read_corpus, [["text", "label"], [TEXT, "1"], [OTHER, "0"]]),
    "screen labels": (read_labels, [["text", "label"], [TEXT, "1"], [OTHER, "0"]]),
    "camp labels": (read_ratings, [["label", "member"], ["für", "007"], [OTHER, "Zoë"]]),
    "qrels": (
        qrels, [["query_id", "corpus_id", "score"], ["007", "Zoë", "0.25"], ["007", OTHER, "2"]]
    ),
    "library": (
        lambda path, options: list(read_documents(path, "leaflets", options=options)),
        [["id", "text", "technicality"], ["007", TEXT, "0.25"], ["8", OTHER, "1"]],
    ),
}  # fmt: skip


def saved(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue().encode(encoding)


def respelled(rows, pattern, replacement):
    return [[re.sub(pattern, replacement, cell) for cell in row] for row in rows]


def dated(rows, spelling):
    return saved(respelled(rows, r"(\d{4})-(\d\d)-(\d\d)", spelling))


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def zipped(rows):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("table/table.csv", saved(rows))
    return content.getvalue()


def seven_zipped(rows):
    content = io.BytesIO()
    with py7zr.SevenZipFile(content, "w", filters=[{"id": py7zr.FILTER_DEFLATE}]) as archive:
        archive.writestr(saved(rows), "table.csv")
    return content.getvalue()


WAYS = {
    "decimal commas": lambda rows: saved(respelled(rows, r"^0\.", "0,"), delimiter=";"),
    "excel csv": lambda rows: saved(rows, "utf-8-sig", lineterminator="\r\n"),
    "excel unicode": lambda rows: saved(rows, "utf-16", delimiter="\t", lineterminator="\r\n"),
    "sep line": lambda rows: b"sep=;\r\n" + saved(rows, delimiter=";"),
    "all quoted": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "headers": lambda rows: saved(
        [[f" {name.upper().replace('_', ' ')} " for name in rows[0]], *rows[1:]]
    ),
    "title": lambda rows: saved([["Our export; March, 2024"], [], *rows]),
    "empty rows": lambda rows: saved([*rows[:2], [], [""] * len(rows[0]), *rows[2:], []]),
    "empty columns": lambda rows: saved([["", *row, ""] for row in rows]),
    "day first": lambda rows: dated(rows, r"\3.\2.\1"),
    "month first": lambda rows: dated(rows, r"\2/\3/\1"),
    "month name": lambda rows: dated(rows, r"\3 March \1"),
    "xlsx": lambda rows: workbook(Sheet1=[["Our export"], [], *rows]),
    "gz": lambda rows: gzip.compress(saved(rows)),
    "zip": zipped,
    "7z": seven_zipped,
}


@pytest.fixture
def read(tmp_path):
    def read(table, content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content)
        return TABLES[table][0](path, ReadOptions(**options))

    return read


@pytest.mark.parametrize("table", TABLES)
def test_every_way_of_saving_gives_the_clean_result(read, table):
    rows = TABLES[table][1]
    clean = read(table, saved(rows))
    assert OTHER in repr(clean) or "Zoë" in repr(clean)
    results = {way: read(table, save(rows)) for way, save in WAYS.items()}
    assert results == dict.fromkeys(WAYS, clean)


@pytest.mark.parametrize("table", TABLES)
def test_the_option_that_a_message_names_settles_it(read, table):
    rows = respelled(respelled(TABLES[table][1], OTHER, "Café"), LATE, EARLY)
    unclear = [
        ("--encoding", saved(rows, "utf-16-le"), {"encoding": "utf-16-le"}),
        ("--encoding", saved(rows, "utf-16-be"), {"encoding": "utf-16-be"}),
        ("--sheet", workbook(A=rows[:2], B=rows), {"sheet": "B"}),
        ("--column", saved([["Ours", *rows[0][1:]], *rows[1:]]), {"columns": {rows[0][0]: "Ours"}}),
    ]
    if EARLY in rows[2]:
        unclear.append(("--date-order", dated(rows, r"\3/\2/\1"), {"date_order": "dmy"}))
        zoned = saved(respelled(rows, "09:15", "10:15 CET"))
        unclear.append(("--timezone", zoned, {"timezone": "Europe/Paris"}))
    assert read(table, saved(rows, "cp1252")) == read(table, saved(rows))
    for option, content, answer in unclear:
        with pytest.raises(InputError, match=rf"\({option}") as refusal:
            read(table, content)
        assert " --" not in re.sub(r"\(--[^()]*\)", "", str(refusal.value))
        assert read(table, content, **answer) == read(table, saved(rows))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_terms_as_windows_saves_them(tmp_path, encoding):
    (path := tmp_path / "terms.txt").write_bytes(f"Zoë \r\n\r\n{OTHER}\r\n".encode(encoding))
    assert read_terms(path, ReadOptions()) == ["Zoë", OTHER]


COMMANDS = {
    **dict.fromkeys(["import", "mentions scan"], ("--sheet", "--date-order", "--timezone")),
    **dict.fromkeys(["evaluate search", "evaluate topics"], ()),
    **dict.fromkeys(
        ["labels create", "labels import", "screens add", "screens train", "camps",
         "mentions train", "evaluate mentions", "library add"],
        ("--sheet",),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_offers_the_options_that_its_messages_name(name):
    command = typer.main.get_command(app)
    for word in name.split():
        command = command.commands[word]
    offered = {option for parameter in command.params for option in parameter.opts}
    assert offered >= {"--column", "--encoding", *COMMANDS[name]}


def test_an_unknown_option_lists_the_real_ones(community):
    with pytest.raises(InputError, match=r"no option 'tz'.*timezone, date_order"):
        community.ingest("posts.csv", tz="Europe/Paris")
