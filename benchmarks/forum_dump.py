"""Imports, screens and indexes a generated XenForo dump, laid out as mysqldump does."""

import argparse
import random
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from pymysql.converters import escape_string

import peerwell
from benchmarks.measure import peak_gigabytes, timed
from peerwell.imports.formats import read_export
from peerwell.records import Post
from peerwell.sources.demo import generate

BOARDS, POSTS_PER_THREAD, POSTS_PER_MEMBER = 50, 5, 20
START, SECONDS = 1_577_836_800, 5 * 365 * 86_400
READING = ("general.view", "general.viewNode", "forum.viewOthers", "forum.viewContent")
ENTRY = "user_group_id user_id permission_group_id permission_id permission_value"


def literal(value: int | str) -> str:
    return f"'{escape_string(value)}'" if isinstance(value, str) else str(value)


def write_table(file: IO[str], name: str, columns: str, rows: Iterable[tuple[Any, ...]]) -> None:
    definitions = ",\n".join(f"  `{column}` text" for column in columns.split())
    file.write(f"CREATE TABLE `xf_{name}` (\n{definitions}\n);\n")
    written = (f"({','.join(map(literal, row))})" for row in rows)
    while batch := ",".join(islice(written, 2000)):
        file.write(f"INSERT INTO `xf_{name}` VALUES {batch};\n")


def write_dump(path: Path, size: int) -> None:
    """One board of the fifty is private, and a fifth of the posts quote another."""
    chance = random.Random(0)
    demo = [post for post in generate(0).records if isinstance(post, Post) and post.text]
    titles = [post.title for post in demo if post.title]
    members = size // POSTS_PER_MEMBER

    def posts() -> Iterator[tuple[Any, ...]]:
        for n in range(size):
            text = (
                f"{chance.choice(demo).text}\n\n[B]w{int(chance.paretovariate(0.2)) % 500_000}[/B]"
            )
            if n % POSTS_PER_THREAD == 2:
                text = f'[QUOTE="Ann, post: {n}"]{chance.choice(demo).text}[/QUOTE]\n{text}'
            author, at = 1 + int(members * chance.random() ** 3), START + SECONDS * n // size
            yield n + 1, n // POSTS_PER_THREAD + 1, author, at, text, "visible", "[]"

    nodes = ((n, 0, f"Board {n}", "Forum") for n in range(1, BOARDS + 1))
    entries = ((1, 0, *permission.split("."), "allow") for permission in READING)
    private = [("node", BOARDS, 0, 0, "general", "viewNode", "reset")]
    threads = (
        (n + 1, n % BOARDS + 1, chance.choice(titles), n * POSTS_PER_THREAD + 1, "visible")
        for n in range(-(-size // POSTS_PER_THREAD))
    )
    users = ((n, f"member{n}", "valid", 0, START) for n in range(1, members + 2))
    with path.open("w", encoding="utf-8") as file:
        file.write("-- MySQL dump 10.13\n/*!40101 SET NAMES utf8mb4 */;\n")
        write_table(file, "node", "node_id parent_node_id title node_type_id", nodes)
        write_table(file, "permission_entry", ENTRY, entries)
        write_table(file, "permission_entry_content", f"content_type content_id {ENTRY}", private)
        columns = "post_id thread_id user_id post_date message message_state reactions"
        write_table(file, "post", columns, posts())
        write_table(
            file, "thread", "thread_id node_id title first_post_id discussion_state", threads
        )
        write_table(file, "user", "user_id username user_state is_banned register_date", users)
        file.write("-- Dump completed\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", nargs="?", type=int, default=1_000_000)
    size = parser.parse_args().posts
    with tempfile.TemporaryDirectory() as tmp, peerwell.Community(Path(tmp, "w")) as community:
        dump = Path(tmp, "forum.sql")
        write_dump(dump, size)
        print(f"{size:,} posts in {dump.stat().st_size / 1e6:.0f} MB")
        steps = {
            "read alone": lambda: sum(1 for _ in read_export(dump)),
            "import, screen and index": lambda: print(f"{community.ingest(dump).added:,} added"),
        }
        for label, work in steps.items():
            started = time.process_time()
            timed(label, work)
            print(f"  {1e6 * (time.process_time() - started) / size:.0f} µs of processor a post")
        print(f"peak {peak_gigabytes():.2f} GB (limit: 1)")


if __name__ == "__main__":
    main()
