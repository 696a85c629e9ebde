"""What the two versions of Twitter's API have in common."""

from collections.abc import Sequence

from peerwell.records import Post, Record, Skipped
from peerwell.sources.withholding import REPLACED, is_replaced


def address(tweet_id: str) -> str:
    return f"https://x.com/i/status/{tweet_id}"


def latest_version(post: Post, history: Sequence[str]) -> list[Record]:
    if is_replaced(post.id, history):
        return [Skipped(REPLACED, post.id)]
    return [post, *(Skipped(REPLACED, earlier, count=0) for earlier in history[:-1])]
