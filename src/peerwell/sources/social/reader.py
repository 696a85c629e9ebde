"""A social export as a whole, where deletions and edits on one line reach posts on another."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from peerwell.records import AccountWithdrawn, Member, Notice, Post, Record, Skipped
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.files.archives import Export
from peerwell.sources.options import ReadOptions
from peerwell.sources.social.files import SocialFiles
from peerwell.sources.withholding import REPLACED


def is_social(export: Export) -> bool:
    return bool(SocialFiles(export).names)


def read_social(export: Export, options: ReadOptions) -> Iterator[Record]:
    files = SocialFiles(export)
    changes = _Changes(files.withdrawing_records())
    exclusions = Exclusions(options.exclude_groups)
    for record in files.records():
        if isinstance(record, Post) and exclusions.cover(record.groups):
            unwanted = tuple(group for group in record.groups if exclusions.cover([group]))
            yield Skipped(EXCLUDED, record.id, record.thread_id, groups=unwanted)
        elif not (isinstance(record, Member) and record.id in changes.accounts):
            yield changes.apply(record)
    yield from exclusions.missing()
    if files.passed_over:
        yield Notice(
            f"Files that hold no posts from a social network: {len(files.passed_over):,}, such as "
            f"{files.passed_over[0]}. They were not read; import each alone to see why."
        )


class _Changes:
    """The deletions and edits of an export, gathered first since files come in any order."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.accounts: dict[str, str] = {}
        self._posts: dict[str, Skipped] = {}
        self._edits: dict[str, datetime] = {}
        self._has_posts = False
        for record in records:
            if isinstance(record, Post):
                self._has_posts = True
                if edited := record.edited_at:
                    self._edits[record.id] = max(edited, self._edits.get(record.id, edited))
            if isinstance(record, Skipped) and record.post_id:
                self._posts[record.post_id] = record
            if isinstance(record, AccountWithdrawn) and record.author:
                self.accounts[record.author] = record.reason

    def apply(self, record: Record) -> Record:
        if isinstance(record, Post):
            return self._withdrawal(record) or record
        if isinstance(record, AccountWithdrawn) and not self._has_posts:
            # A bare list of deletions has no age, and must outrank the exports that it corrects.
            return replace(record, edited_at=datetime.now(UTC))
        return record

    def _withdrawal(self, post: Post) -> Skipped | None:
        if notice := self._posts.get(post.id):
            return Skipped(notice.reason, post.id, count=0 if notice.count else 1)
        if reason := self.accounts.get(post.author):
            return Skipped(reason, post.id)
        if post.id in self._edits and post.edited_at != self._edits[post.id]:
            return Skipped(REPLACED)
        return None
