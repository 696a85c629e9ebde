"""What an import would do, found by trying it on a copy of the store."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from peerwell.errors import InputError
from peerwell.imports.doubts import Doubts, leaving_out
from peerwell.imports.formats import format_of, read_export
from peerwell.imports.plans import Plan
from peerwell.records import Board, ImportReport, Post, Progress, Record, Skipped, no_progress
from peerwell.sources import ReadOptions
from peerwell.sources.files.archives import Export, Source, reading
from peerwell.sources.table.posts import read_posts_table
from peerwell.sources.table.survey import TableSurvey, survey_table
from peerwell.store.database import Database, as_optional_time, as_time
from peerwell.store.merging.merge import merge_records
from peerwell.store.merging.staging import Staged
from peerwell.store.rehearsal import Rehearsal
from peerwell.text.names import folded

SAMPLE_POSTS = 5
_SAMPLE_CHARACTERS = 300
_NEEDED = {"author": "who wrote each post", "created_at": "when each post was written"}
_STORED = "incoming i CROSS JOIN posts p USING (id)"


@dataclass
class Preview:
    """With `problems`, the file cannot be imported yet, and some of the rest is unknown."""

    options: dict[str, Any]  # for `ingest`: those that were given, and the guesses
    format: str = ""
    problems: list[str] = field(default_factory=list)
    table: TableSurvey | None = None
    timezone: str = "UTC"  # these three are as given, or else as saved
    date_order: str | None = None
    encoding: str | None = None
    private_ties: bool | None = None  # None: the format has none to offer
    boards: list[Board] = field(default_factory=list)
    report: ImportReport | None = None
    posts: int = 0
    threads: int = 0
    members: int = 0
    first: datetime | None = None
    last: datetime | None = None
    sample: list[Post] = field(default_factory=list)  # with their groups' names


def preview_export(
    folder: Path, path: Source, given: Mapping[str, Any], progress: Progress = no_progress
) -> Preview:
    """The workspace need not exist, and is not written to."""
    preview, doubts = _attempt(folder, path, given, progress)
    if preview.table and (doubted := doubts.among(preview.boards)):
        first = preview
        preview, _ = _attempt(folder, path, leaving_out(first.options, doubted), progress)
        preview.boards = with_known_boards(preview.boards, first.boards)
        if preview.table and first.table:
            preview.table.guesses = first.table.guesses
    return preview


def glance(path: Source, options: ReadOptions) -> TableSurvey | None:
    """At a table's first rows. None if the export is no table."""
    export = Export(path, no_progress)
    with reading(path.name or path):
        is_table = format_of(export, options).read is read_posts_table
    return survey_table(export, options) if is_table else None


def with_known_boards(boards: list[Board], earlier: Iterable[Board]) -> list[Board]:
    """Not every reader names and counts what it is told to leave out."""
    known = {board.id: board for board in earlier if board.posts is not None}
    return _in_order(
        replace(known[it.id], taken=False) if it.posts is None and it.id in known else it
        for it in boards
    )


def _attempt(
    folder: Path, path: Source, given: Mapping[str, Any], progress: Progress
) -> tuple[Preview, Doubts]:
    preview, export = Preview(dict(given)), Export(path, progress)
    progress("Getting ready", 0, None)
    with closing(Rehearsal(folder)) as database:
        options, doubts = Plan(database, given).options, Doubts(database, given)
        preview.timezone, preview.date_order = options.timezone, options.date_order
        preview.encoding = options.encoding
        try:
            with reading(path.name):
                found = format_of(export, options)
            preview.format = found.name
            preview.private_ties = options.private_ties if found.says_who_may_read else None
            if found.read is read_posts_table:
                _survey(preview, survey_table(export, options))
            if not preview.problems:
                _rehearse(database, path, preview, progress)
        except InputError as error:
            preview.problems.append(str(error))
        if preview.table and preview.problems:
            options = Plan(database, preview.options).options
            _add_table_problems(preview, preview.table, survey_table(export, options, whole=True))
    preview.problems = [it.replace(f"{path.name}: ", "", 1) for it in preview.problems]
    return preview, doubts


def _survey(preview: Preview, table: TableSurvey) -> None:
    preview.table, options = table, preview.options
    if table.guesses:
        options["columns"] = {**options.get("columns", {}), **table.guesses}
    if len(table.sheets) > 1 and table.sheet:
        options["sheet"] = table.sheet
    preview.problems += table.problems
    if table.headings:
        preview.problems += [
            f"say which column tells {meaning} (--column {name}=HEADER)"
            for name, meaning in _NEEDED.items()
            if name not in table.columns
        ]
    preview.problems += [
        f"the column {heading!r} may mark posts that must stay out; say what it means "
        "(--column private=HEADER, public=HEADER or visibility=HEADER, or --ignore-column HEADER)"
        for heading in table.doubts
    ]


def _add_table_problems(preview: Preview, table: TableSurvey, whole: TableSurvey) -> None:
    """A reader stops at its first problem, so the dates of the other rows are looked at here."""
    table.times = whole.times
    every = dict.fromkeys([*preview.problems, *whole.problems, *whole.times.problems])
    heading = f"the date under {table.columns.get('created_at', 'created_at')!r}"
    problems = (re.sub(r"^.*?: (?=row \d)", "", problem) for problem in every)
    preview.problems = list(
        dict.fromkeys(
            re.sub(r"(?<=: )(?:its )?created_at(?= is )", lambda _: heading, it) for it in problems
        )
    )


def _rehearse(database: Database, path: Source, preview: Preview, progress: Progress) -> None:
    plan, tally = Plan(database, preview.options), _Tally()

    def checking(_step: str, done: int, total: int | None) -> None:
        progress("Checking the posts", done, total)

    def look(staged: Staged) -> None:
        plan.save(staged)
        _describe(database, preview)
        tally.count_stored(database)

    try:
        records = tally.watch(read_export(path, plan.options, progress))
        report = merge_records(database, records, checking, terms=plan.terms, saving=look)
        if plan.whole:
            report.removed, report.missing = report.removed + report.missing, 0
        preview.report = report
    finally:
        preview.boards = tally.boards(plan.options.exclude_groups)


def _describe(database: Database, preview: Preview) -> None:
    public = f"FROM {_STORED} WHERE p.recipient = ''"
    preview.posts, preview.threads, preview.members, first, last = database.execute(
        f"""SELECT count(*), count(DISTINCT p.thread_id), count(DISTINCT nullif(p.author, '')),
                min(p.created_at), max(p.created_at) {public}"""
    ).fetchone()
    preview.first, preview.last = as_optional_time(first), as_optional_time(last)
    for row in database.execute(f"SELECT p.* {public} ORDER BY serial LIMIT ?", [SAMPLE_POSTS]):
        post = Post(row["id"], row["author"], as_time(row["created_at"]), row["thread_id"])
        post.title, post.text = row["title"][:_SAMPLE_CHARACTERS], row["text"][:_SAMPLE_CHARACTERS]
        post.author_name = database.value("SELECT name FROM members WHERE id = ?", [post.author])
        post.author_name = post.author_name or ""
        sql = "SELECT name FROM post_groups JOIN groups ON id = group_id WHERE post_key = ?"
        post.groups = tuple(database.column(sql, [row["key"]]))
        preview.sample.append(post)


class _Tally:
    """The boards of an export, from what its reader says and what would be stored."""

    def __init__(self) -> None:
        self._told: dict[str, Board] = {}
        self._written: Counter[str] = Counter()
        self._left_out: Counter[str] = Counter()
        self._stored: dict[str, tuple[str, int]] | None = None

    def watch(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if isinstance(record, Post):
                for group in record.groups:
                    self._written[group] += 1
            elif isinstance(record, Skipped):
                for group in record.groups:
                    self._left_out[group] += record.count
            elif isinstance(record, Board):
                self._told[record.id] = record
            yield record

    def count_stored(self, database: Database) -> None:
        """A table may know by its name a group that the store knows by a number."""
        rows = database.execute(
            f"""SELECT g.id, g.name, count(*) FROM {_STORED}
                CROSS JOIN post_groups ON post_key = p.key CROSS JOIN groups g ON g.id = group_id
                GROUP BY 1"""
        )
        self._stored = {id_ if id_ in self._written else name: (name, n) for id_, name, n in rows}

    def boards(self, excluded: Iterable[str]) -> list[Board]:
        stored = self._stored
        if stored is None:  # the reading stopped
            stored = {id_: (id_, count) for id_, count in self._written.items()}
        found = dict(self._told)
        for id_, (name, count) in stored.items():
            found[id_] = replace(found.get(id_, Board(id_, name)), posts=count, taken=True)
        for id_, count in self._left_out.items():
            if not (board := found.get(id_, Board(id_, id_))).taken:
                found[id_] = replace(board, posts=count)
        names = {folded(name) for board in found.values() for name in (board.id, board.name)}
        found |= {name: Board(name, name) for name in excluded if folded(name) not in names}
        return _in_order(found.values())


def _in_order(boards: Iterable[Board]) -> list[Board]:
    return sorted(boards, key=lambda board: (-(board.posts or 0), board.name))
