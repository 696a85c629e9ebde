"""Walks a file, folder or archive, and hands each file to the reader of its format."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from peerwell.errors import InputError
from peerwell.files import Location
from peerwell.frames import Frame
from peerwell.records import (
    FORUM,
    LIBRARY,
    DeletedDocument,
    Document,
    LibraryRecord,
    Notice,
    Progress,
    Skipped,
    no_progress,
)
from peerwell.sources.files.archives import Export, Stream, base_name, reading, source_of
from peerwell.sources.library import jats, medlineplus, pages, pubmed
from peerwell.sources.library.pdf import read_pdf
from peerwell.sources.library.table import read_document_table
from peerwell.sources.library.unreadable import UnreadableError
from peerwell.sources.library.xml_records import xml_records
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.sources.table import cells

LOOSE_COLLECTION = "documents"
NAMED_FILES = 100  # for each reason

_STEP = "Reading documents"
_XML_READERS = {
    "PubmedArticle": pubmed.read_article,
    "PubmedBookArticle": pubmed.read_book_article,
    "DeleteCitation": pubmed.read_deletions,
    "article": jats.read_article,
    "health-topic": medlineplus.read_topic,
}
_PAGE_READERS = {
    ".txt": pages.read_text,
    ".md": pages.read_markdown,
    ".markdown": pages.read_markdown,
    ".html": pages.read_html,
    ".htm": pages.read_html,
    ".xhtml": pages.read_html,
    ".pdf": read_pdf,
}
_XML = (".xml", ".nxml")
_TABLES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".tab", ".parquet", ".xlsx")
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z")
_OFFICE = (".doc", ".docx", ".odt", ".rtf", ".pages", ".ppt", ".pptx", ".epub")
_KNOWN = (*_PAGE_READERS, *_XML, *_TABLES, *_ARCHIVES)
_BEGINNINGS = {
    ".pdf": re.compile(rb"%PDF-"),
    ".html": re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype )?html"),
    ".xml": re.compile(rb"(?:\xef\xbb\xbf)?\s*<[?!a-zA-Z]"),
}


def read_documents(
    path: Location | Frame,
    collection: str | None = None,
    progress: Progress = no_progress,
    options: ReadOptions = DEFAULT_OPTIONS,
) -> Iterator[LibraryRecord]:
    """Documents in `collection`, or else in the one that their row, format or folder names.

    A lone file that cannot be read is an error. Among others, it is skipped and named.
    `options` apply to tables.
    """
    source, chosen = source_of(path), cells.name(collection)
    records: Iterator[LibraryRecord]
    if isinstance(source, Path):
        walk = _Walk(source, progress, options)
        records, default = walk.records(), walk.collection
    else:
        records = read_document_table(source.name, Export(source), options)
        default = LOOSE_COLLECTION
    with reading(source.name):
        for record in records:
            if isinstance(record, Document | DeletedDocument):
                record = replace(record, collection=chosen or record.collection or default)
            yield record


class _Walk:
    def __init__(self, path: Path, progress: Progress, options: ReadOptions) -> None:
        self._path = path
        self._options = options
        self._progress = progress
        self._failures: Counter[str] = Counter()
        self._stem = path.resolve().name if path.is_dir() else _stem(path.name)
        lone_page = not path.is_dir() and _suffix(path.name) in _PAGE_READERS
        unfit = lone_page or self._stem in ("", FORUM, LIBRARY)
        self.collection = LOOSE_COLLECTION if unfit else self._stem

    def records(self) -> Iterator[LibraryRecord]:
        if self._path.is_dir():
            yield from self._folder()
        elif _suffix(self._path.name) in _OFFICE:  # many are zips, which must not be walked
            raise _unknown_format()
        else:
            yield from self._file(self._path, self._path.name, self._progress)
        for reason, count in self._failures.items():
            if count > NAMED_FILES:
                yield Notice(f"{count - NAMED_FILES:,} more files were skipped: {reason}.")

    def _folder(self) -> Iterator[LibraryRecord]:
        names = Export(self._path).names
        if not names:
            raise InputError("it holds no files; give a folder of documents")
        for done, name in enumerate(names):

            def progress(*_: object, done: int = done) -> None:
                self._progress(_STEP, done, len(names))

            try:
                if _suffix(name) not in _KNOWN:
                    raise _unknown_format()
                yield from self._file(self._path / name, name, progress)
            except (InputError, OSError) as error:
                yield from self._failed(name, error)

    def _file(self, path: Path, name: str, progress: Progress) -> Iterator[LibraryRecord]:
        """One file on disk, which may be an archive."""
        export = Export(path, progress)
        for member, stream in export.walk(_STEP):
            if member == path.name:
                yield from _read(name, _detected(name, stream), stream, export, self._options)
                continue
            # A zipped folder gets the ids that the folder would.
            inner = member.removeprefix("./").removeprefix(f"{_stem(path.name)}/")
            inner = inner if path == self._path else f"{name}/{inner}"
            try:
                yield from _read(inner, _suffix(member), stream, None, self._options)
            except InputError as error:
                yield from self._failed(inner, error)

    def _failed(self, name: str, error: InputError | OSError) -> Iterator[LibraryRecord]:
        reason = error.reason if isinstance(error, UnreadableError) else "unreadable file"
        self._failures[reason] += 1
        yield Skipped(reason)
        if self._failures[reason] <= NAMED_FILES:
            cause = error.strerror if isinstance(error, OSError) else error
            yield Notice(cells.text(f"{name}: {cause}."))


def _read(
    name: str, suffix: str, stream: Stream, on_disk: Export | None, options: ReadOptions
) -> Iterator[LibraryRecord]:
    if suffix in _PAGE_READERS:
        yield from _PAGE_READERS[suffix](stream, cells.name(name))
    elif suffix in _XML:
        for element in xml_records(stream, _XML_READERS):
            yield from _XML_READERS[element.tag](element)
    elif suffix not in _TABLES:
        raise _unknown_format()
    elif on_disk:
        yield from read_document_table(name, on_disk, options)
    else:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, f"table{suffix}")
            with copy.open("wb") as file:
                shutil.copyfileobj(stream, file)
            yield from read_document_table(name, Export(copy), options)


def _detected(name: str, stream: Stream) -> str:
    """The suffix that a file has or, if that says nothing, the one that it should have."""
    suffix, start = _suffix(name), stream.peek(64)
    if suffix in _KNOWN and suffix not in _ARCHIVES:
        return ".jsonl" if suffix == ".txt" and start.startswith(b'{"') else suffix
    return next((kind for kind, sign in _BEGINNINGS.items() if sign.match(start)), ".csv")


def _suffix(name: str) -> str:
    return PurePosixPath(base_name(name)).suffix


def _stem(name: str) -> str:
    return Path(name[: len(base_name(name))]).stem


def _unknown_format() -> UnreadableError:
    return UnreadableError(
        "unknown format", "the library does not read this format; save it as PDF, HTML or text"
    )
