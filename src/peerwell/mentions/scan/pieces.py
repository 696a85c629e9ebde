"""Turns the records of one stretch of input into rows and counts."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from peerwell.concepts import Vocabulary
from peerwell.errors import InputError
from peerwell.mentions.scan import output
from peerwell.mentions.scan.inputs import EXPORT
from peerwell.records import AccountWithdrawn, Notice, Post, Record, Skipped
from peerwell.sources import ReadOptions
from peerwell.sources.social import LINE_FORMATS, UNDATED
from peerwell.sources.social.line_format import BROKEN, TOO_LONG, UNREADABLE
from peerwell.sources.withholding import NOT_DISCOVERABLE, NOT_INDEXABLE
from peerwell.text.language import language_notice
from peerwell.text.pseudonyms import Pseudonyms, scrub

WITH_COUNTRY = ("twitter-v1", "twitter-v2")
WITH_LANGUAGE = (*WITH_COUNTRY, "bluesky", "mastodon")
_LOCAL_IDS = (EXPORT, "convokit")  # two such inputs may each have a post 1
_PERSONAL_PAGE = re.compile(r"(?:/?r/)?u_|/?u(?:ser)?/|@", re.IGNORECASE)
_SAMPLED_POSTS, _SAMPLED_CHARACTERS = 200, 300  # to tell an input's language
_NOT_ENGLISH = (
    "Many of the first posts do not look like English. The shipped lexicon and mention models "
    "cover English only, so they will miss or misjudge such posts."
)

_OPTED_IN_ONLY = (
    "Mastodon accounts that have not opted in to search or discovery were left out. Those are off "
    "by default, so the rates describe only people who chose to be found."
)

Row = dict[str, Any]
Sift = Callable[[bytes], tuple[list[bytes], int]]
"""Of a block of lines: those to parse, and how many others there are."""


@dataclass(frozen=True)
class Job(ABC):
    """A pass over an archive: all that a worker needs besides its shard."""

    folder: Path
    pseudonyms: Pseudonyms
    with_text: bool
    languages: frozenset[str]
    countries: frozenset[str]
    read_options: ReadOptions
    piece_bytes: int
    vocabulary_fingerprint: str

    @abstractmethod
    def writer(self, number: int, source: str) -> "PieceWriter":
        """For the input of this number, which has this format."""


class PieceWriter(ABC):
    """Gathers one input's rows until `write` saves them and starts afresh.

    Every pass skips, filters, withdraws and hashes alike. They differ in the posts that they keep.
    """

    def __init__(self, job: Job, number: int, source: str, sift: Sift | None) -> None:
        self._job, self._number, self._source, self._sift = job, number, source, sift
        self._scope = f"{source} {number}" if source in _LOCAL_IDS else source
        self._vocabulary = Vocabulary.shipped()
        if self._vocabulary.fingerprint != job.vocabulary_fingerprint:
            raise InputError(
                "A worker knows other concepts than the scan began with. Give every worker the "
                "same version of Peerwell and of its dependencies."
            )
        self._counts: output.Counts = Counter()
        self._matches: list[tuple[str, Row]] = []
        self._withdrawals: list[tuple[str, float]] = []
        self._homes: dict[str, str] = {}
        self._sample: list[str] = []

    @abstractmethod
    def rows_for(self, post: Post) -> list[Row]:
        """The pass's own columns, in each row that the post is to have. Most posts have none."""

    def judge(self, texts: list[str], rows: list[Row]) -> None:  # noqa: B027
        """Adds to a piece's rows whatever is quicker to work out for many at once."""

    def author_hash(self, name: str) -> str:
        return self._job.pseudonyms.of("author", self._source, name)

    def add_lines(self, block: bytes | None) -> None:
        """Takes what `Lines.between` gives."""
        if block is None:
            self._counts.update(["lines_read", f"broken:{TOO_LONG}"])
            return
        lines, rest = self._sift(block) if self._sift else (block.split(b"\n")[:-1], 0)
        self._counts["lines_read"] += len(lines) + rest
        self._counts["lines_not_parsed"] += rest
        self._counts["posts_read"] += rest
        parse = LINE_FORMATS[self._source].parse
        self.add_records([record for line in lines for record in parse(line)])

    def add_records(self, records: Iterable[Record]) -> None:
        for record in records:
            if isinstance(record, Skipped):
                self._skip(record)
            elif isinstance(record, Post):
                self._add(record)
            elif isinstance(record, Notice):
                self._notice(record.text)

    def check_language(self) -> None:
        if language_notice(self._sample):
            self._notice(_NOT_ENGLISH)

    def write(self, piece: int) -> None:
        if piece == 0:
            self.check_language()
        rows = [row for _, row in self._matches]
        texts = [text for text, _ in self._matches]
        concepts = cache(self._concepts)  # all in one go, while their tables are near at hand
        for text, row in self._matches:
            row["concepts"] = concepts(text)
        self.judge(texts, rows)
        if self._lacks_a_filtered_field():
            self._counts["posts_filters_missed"] = self._counts["posts_read"]
        path = output.piece_path(self._job.folder, self._number, piece)
        output.write_piece(path, rows, self._withdrawals, self._homes, self._counts)
        self._counts, self._matches, self._withdrawals, self._homes = Counter(), [], [], {}

    def _notice(self, text: str) -> None:
        self._counts[output.notice_key(self._number, text)] = 1

    def _skip(self, skipped: Skipped) -> None:
        if skipped.count:
            kind = "broken" if skipped.reason in (BROKEN, TOO_LONG, UNREADABLE) else "skipped"
            self._counts[f"{kind}:{skipped.reason}"] += skipped.count
        if skipped.reason in (NOT_DISCOVERABLE, NOT_INDEXABLE):
            self._notice(_OPTED_IN_ONLY)
        if skipped.post_id:
            self._withdraw("post", skipped.post_id)
            created_at = skipped.place.created_at if skipped.place else skipped.created_at
            if dated := self._dated_reference(skipped.post_id, created_at):
                self._withdrawals.append((dated, math.inf))
        if skipped.thread_id and skipped.created_at is None:
            self._withdraw("thread", skipped.thread_id)
        if isinstance(skipped, AccountWithdrawn) and skipped.author:
            self._withdraw("author", skipped.author)

    def _withdraw(self, kind: str, name: str, older_than: float = math.inf) -> None:
        self._withdrawals.append((self._reference(kind, name), older_than))

    def _reference(self, kind: str, name: str) -> str:
        return self._job.pseudonyms.of(kind, self._scope, name)

    def _dated_reference(self, post_id: str, created_at: datetime | None) -> str | None:
        """Where each input has its own ids, an id and a time find the same post in another."""
        if created_at is None or self._source not in _LOCAL_IDS:
            return None
        return self._job.pseudonyms.of("dated post", post_id, str(created_at.timestamp()))

    def _add(self, post: Post) -> None:
        if post.recipient:
            self._skip(Skipped("private", post.id))
            return
        if post.edited_at:
            self._withdraw("post", post.id, post.edited_at.timestamp())
        if reason := self._reason_to_filter(post):
            self._counts[f"filtered:{reason}"] += 1
            return
        self._counts["posts_read"] += 1
        if len(self._sample) < _SAMPLED_POSTS:
            self._sample.append(post.text[:_SAMPLED_CHARACTERS])
        if self._source in _LOCAL_IDS and not post.parent_id and (group := self._group(post)):
            self._homes[self._reference("thread", post.thread_id or post.id)] = group
        if found := self.rows_for(post):
            text = f"{post.title}\n{post.text}".strip()
            self._counts["posts_matched"] += 1
            row = self._row(post, text)
            self._matches += [(text, row | own) for own in found]

    def _reason_to_filter(self, post: Post) -> str:
        if not (self._job.languages or self._job.countries):
            return ""
        for field, given, wanted, sources in (
            ("language", post.language, self._job.languages, WITH_LANGUAGE),
            ("country", post.country, self._job.countries, WITH_COUNTRY),
        ):
            if (
                wanted
                and (given or self._source in sources)
                and wanted.isdisjoint(given.split("|"))
            ):
                return f"other {field}" if given else f"no {field}"
        return ""

    def _lacks_a_filtered_field(self) -> bool:
        return bool(
            (self._job.languages and self._source not in WITH_LANGUAGE)
            or (self._job.countries and self._source not in WITH_COUNTRY)
        )

    def _row(self, post: Post, text: str) -> Row:
        hashed, with_text = self._job.pseudonyms.of, self._job.with_text
        apart = (post.author, post.created_at.isoformat()) if self._source in _LOCAL_IDS else ()
        thread = post.thread_id or ("" if post.parent_id else post.id)
        return {
            "id": hashed("post", self._source, post.id, *apart),
            "author": self.author_hash(post.author) if post.author else None,
            "created_at": _shown_time(post.created_at, with_text),
            "source": self._source,
            "group": self._group(post) or None,
            "thread": self._reference("thread", thread) if thread else None,
            "language": post.language or None,
            "country": post.country or None,
            "text": scrub(text, (post.author, post.author_name)) if with_text else None,
            "post": self._reference("post", post.id),
            "dated_post": self._dated_reference(post.id, post.created_at),
            "owner": self._reference("author", post.author),
            "version": post.edited_at.timestamp() if post.edited_at else 0.0,
        }

    def _group(self, post: Post) -> str:
        """The name of somebody's own page is the name of a person, so it is hashed."""
        names = {post.author.casefold(), post.author_name.casefold()}
        return "|".join(
            f"page {self._job.pseudonyms.of('page', group.casefold())}"
            if _PERSONAL_PAGE.match(group) or (group.casefold() in names and not group.isdigit())
            else group
            for group in post.groups
        )

    def _concepts(self, text: str) -> str:
        """As JSON, which polars takes in far faster than nested objects. Order is dropped."""
        said = sorted(self._vocabulary.said(text), key=lambda it: (it[0], it[3], it[4] or ""))
        listed = [
            {"id": id_, "name": name, "kind": kind, "negated": negated, "use": use}
            for id_, name, kind, negated, use in said
        ]
        return msgspec.json.encode(listed).decode()


def _shown_time(moment: datetime, exact: bool) -> datetime | None:
    """An exact time finds a post as surely as its id does."""
    if moment == UNDATED:
        return None
    moment = moment.astimezone(UTC)
    return moment if exact else moment.replace(hour=0, minute=0, second=0, microsecond=0)
