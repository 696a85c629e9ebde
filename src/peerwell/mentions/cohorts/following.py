"""The second pass: every post by a member, or by a sample of the other authors."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from peerwell.concepts.phrases import Memo
from peerwell.mentions.scan.output import PIECES
from peerwell.mentions.scan.pieces import Job, PieceWriter, Row
from peerwell.mentions.scan.prefilter import Prefilter
from peerwell.records import Post

_REDDIT_AUTHOR = re.compile(rb'"author"\s*:\s*"([^"\n]*)')


@dataclass(frozen=True)
class FollowJob(Job):
    members_digest: str
    pool_share: float  # of the other authors, among whom matches are sought

    @property
    def members_file(self) -> Path:
        """A job is sent with every shard, so a million members go by way of the folder."""
        return self.folder / PIECES / f"members-{self.members_digest}.txt"

    def writer(self, number: int, source: str) -> PieceWriter:
        return _FollowWriter(self, number, source)


class _FollowWriter(PieceWriter):
    def __init__(self, job: FollowJob, number: int, source: str) -> None:
        super().__init__(job, number, source, self._sift_reddit if source == "reddit" else None)
        self._members, self._pool_share = _members(job.members_file), job.pool_share
        self._follows = Memo(self._is_followed).__getitem__
        self._changes = Prefilter(())

    def rows_for(self, post: Post) -> list[Row]:
        if not (post.author and self._follows(post.author)):
            return []
        words = len(post.title.split()) + len(post.text.split())
        return [{"words": (words + 9) // 10 * 10}]  # an exact length would help to find the post

    def _is_followed(self, name: str) -> bool:
        """The keyed hash is as good as a draw, and every worker makes the same one."""
        author = self.author_hash(name)
        return author in self._members or int(author[:8], 16) < self._pool_share * 16**8

    def _sift_reddit(self, block: bytes) -> tuple[list[bytes], int]:
        """A line that deletes a post no longer names its author, so those are all read too."""
        if self._pool_share >= 1:
            return block.split(b"\n")[:-1], 0
        wanted = (
            found.start()
            for found in _REDDIT_AUTHOR.finditer(block)
            if "\\" in (name := found[1].decode(errors="replace")) or self._follows(name)
        )
        return self._changes.sift(block, also=wanted)


@lru_cache(maxsize=1)
def _members(path: Path) -> frozenset[str]:
    return frozenset(path.read_text().split())
