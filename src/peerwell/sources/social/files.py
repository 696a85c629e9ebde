"""Finds the files of an export that hold social posts, and turns each into records."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TypeVar

import msgspec

from peerwell.errors import InputError
from peerwell.records import Record, Skipped
from peerwell.sources.files.archives import Export, Stream, base_name, damaged, reading
from peerwell.sources.files.lines import byte_lines, whole_json
from peerwell.sources.social.convokit import CONVOKIT, Conversation, in_conversations
from peerwell.sources.social.detection import sniff, sniff_whole
from peerwell.sources.social.line_format import TOO_LONG, LineFormat
from peerwell.sources.social.outbox import Actor, Outbox, is_outbox, outbox_records

T = TypeVar("T")

_STEP = "Looking through the export"
_HEAD_BYTES = 1 << 18
_MEDIA = re.compile(r"\.(?:jpe?g|png|gif|webp|mp[34]|ogg|pdf|p|npy)$")
_POST_FILE = re.compile(r"\.(?:jsonl|ndjson|csv|tsv|parquet|xlsx|zst_blocks)$|^r[cs]_")
_BETWEEN_VALUES = re.compile(r"[\s\[\],]*")


class SocialFiles:
    """The files that were recognised, each by its own content."""

    def __init__(self, export: Export) -> None:
        self._export = export
        self._by_line: dict[str, LineFormat] = {}
        self._whole: dict[str, LineFormat] = {}
        self._outboxes: set[str] = set()
        self.passed_over: list[str] = []
        for name, stream in export.walk(_STEP, _may_hold_posts):
            head = stream.read(_HEAD_BYTES)
            if found := sniff(head):
                self._by_line[name] = found
            elif found := sniff_whole(head):
                self._whole[name] = found
            elif is_outbox(head):
                self._outboxes.add(name)
            elif _POST_FILE.search(base_name(name)):
                self.passed_over.append(name)
        self._formats = self._by_line | self._whole
        self.names = self._formats.keys() | self._outboxes

    def records(self) -> Iterator[Record]:
        actors = self._beside(self._outboxes, "actor.json", Actor)
        corpora = {name for name, found in self._formats.items() if found is CONVOKIT}
        conversations = self._beside(corpora, "conversations.json", dict[str, Conversation])
        for name, stream in self._export.walk("Reading posts", self.names.__contains__):
            with reading(name):
                if name in self._outboxes:
                    yield from outbox_records(_decode(stream, Outbox), actors.get(name, Actor()))
                elif name in corpora:
                    records = self._parsed(name, stream)
                    yield from in_conversations(records, conversations.get(name, {}))
                else:
                    yield from self._parsed(name, stream)

    def withdrawing_records(self) -> Iterator[Record]:
        """The records of the files in which one line can undo another."""
        names = {name for name, found in self._formats.items() if found.withdraws}
        if names:
            for name, stream in self._export.walk("Looking for deletions", names.__contains__):
                with reading(name):
                    yield from self._parsed(name, stream)

    def _parsed(self, name: str, stream: Stream) -> Iterator[Record]:
        parse = self._formats[name].parse
        for value in _values(stream) if name in self._whole else byte_lines(stream):
            yield from [Skipped(TOO_LONG)] if value is None else parse(value)

    def _beside(self, names: set[str], sibling: str, shape: type[T]) -> dict[str, T]:
        """For each named file, the contents of the file called `sibling` in its folder."""
        if not names:
            return {}
        export = self._export
        if export.names == [export.path.name] and export.path.with_name(sibling).is_file():
            export = Export(export.path.with_name(sibling))
        by_folder = {}
        for name, stream in export.walk(_STEP, lambda name: base_name(name) == sibling):
            with reading(name):
                by_folder[_folder(name)] = _decode(stream, shape)
        return {name: by_folder[_folder(name)] for name in names if _folder(name) in by_folder}


def _may_hold_posts(name: str) -> bool:
    return not _MEDIA.search(base_name(name))


def _folder(name: str) -> PurePosixPath:
    return PurePosixPath(name).parent


def _values(stream: Stream) -> Iterator[bytes]:
    """The objects of a JSON list, or of several lists or objects one after another."""
    decoder = json.JSONDecoder()
    try:
        text = whole_json(stream).decode()
        end = 0
        while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
            _, end = decoder.raw_decode(text, gap.end())
            yield text[gap.end() : end].encode()
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise damaged(error) from None


def _decode(stream: Stream, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(whole_json(stream), type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise damaged(error) from None
