"""Rows for `Community.add_posts`, dated in days from a Monday."""

from datetime import UTC, datetime, timedelta

MONDAY = datetime(2024, 1, 1, tzinfo=UTC)


def post(post_id, author, day, **columns):
    created_at = (MONDAY + timedelta(days=day)).isoformat()
    return {"post_id": post_id, "author": author, "created_at": created_at, **columns}
