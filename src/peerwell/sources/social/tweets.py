"""What the two versions of Twitter's API have in common."""

from collections.abc import Sequence

from peerwell.records import Post, Record, Skipped
from peerwell.sources.social.line_format import REPLACED

WITHHELD = "withheld"


def address(tweet_id: str) -> str:
    return f"https://x.com/i/status/{tweet_id}"


def latest_version(post: Post, history: Sequence[str]) -> list[Record]:
    """Each edit has an id of its own, and the last in the history replaces the others."""
    if history and post.id in history[:-1]:
        return [Skipped(REPLACED, post.id)]
    return [post, *(Skipped(REPLACED, earlier, count=0) for earlier in history[:-1])]
