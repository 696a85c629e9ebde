"""Where a Discourse forum shows a post, a category and a member, as paths below its address."""

from urllib.parse import quote

THREADS = "/t/"


def post_link(thread_id: int, slug: str | None, number: int) -> str:
    return f"{THREADS}{quote(slug or 'topic', safe='%')}/{thread_id}/{number}"


def category_link(category_id: int, slug: str | None) -> str:
    return f"/c/{quote(slug, safe='%')}/{category_id}" if slug else f"/c/{category_id}"


def profile_link(username: str) -> str:
    return f"/u/{quote(username, safe='')}" if username else ""
