"""Small communities and models for tests."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

START = datetime(2024, 1, 1, tzinfo=UTC)  # a Monday


def at(hours):
    return START + timedelta(hours=hours)


def post(post_id, author, hours, thread=None, **columns):
    """A row of the posts table. Without a thread, it opens its own."""
    row = {"post_id": post_id, "author": author, "created_at": at(hours).isoformat()}
    if "recipient" not in columns:
        row["thread_id"] = thread or post_id
    return row | columns


def day_post(post_id, author, day, **columns):
    """The same row, dated in days."""
    return post(post_id, author, 24 * day, **columns)


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def ids(items):
    return [item.id for item in items]


def stored_bytes(*paths):
    """Those of all the files in or at these paths.

    Another process reads them: to close a database's file drops this process's locks on it, and
    the next program to open it then cuts short the memory that they share.
    """
    find = ["find", *paths, "-ignore_readdir_race", "-type", "f", "-exec", "cat", "{}", "+"]
    found = subprocess.run(find, capture_output=True)
    assert not found.stderr or all(b"No such file" in it for it in found.stderr.splitlines())
    return found.stdout


def workspace_holds(community, word):
    """Whether a word is in any file of the workspace, or in its index's compressed terms."""
    import tantivy

    files = [path for path in community.folder.rglob("*") if path.is_file()]
    indexes = [tantivy.Index.open(str(path.parent)) for path in files if path.name == "meta.json"]
    return word.encode() in stored_bytes(community.folder).lower() or any(
        index.searcher().doc_freq("text", word) for index in indexes
    )
