"""The fast scan of real patients' posts, and of a generated archive beside decompression alone.

The real posts come as a table, as a Reddit dump and as a Bluesky stream, and many of them match.
Generated comments are English words drawn by their frequency, with quotes, line breaks and escapes.
One in a thousand names a health issue. Deleted comments must each be parsed and remembered, so a
second archive has them too. An argument sets its megabytes.

To time another version, put its source first on PYTHONPATH.
"""

import csv
import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import wordfreq
import zstandard

from benchmarks.measure import DATA, data_file, peak_gigabytes, timed
from peerwell.mentions.lexicon import Lexicon

FILES, MATCHES, DELETED = 8, 0.001, 0.05
_BATCH = 5000
# The 2 GB window of the published dumps, at a level that packs in seconds.
_AS_REDDIT = zstandard.ZstdCompressionParameters.from_level(3, window_log=31, enable_ldm=True)
_UNUSED_FIELDS = dict.fromkeys(
    ("author_flair_css_class", "author_flair_text", "collapsed_reason", "distinguished")
) | {"edited": False, "gilded": 0, "stickied": False, "subreddit_type": "public"}


def comments(seed: int, deleted: float) -> Iterator[bytes]:
    """Batches of lines, without end."""
    random, lexicon = np.random.default_rng(seed), Lexicon.shipped()
    terms = [term.text for term in lexicon.terms if term.issue]
    words = [word for word in wordfreq.top_n_list("en", 30_000) if not lexicon.find(word)]
    shares = [wordfreq.word_frequency(word, "en") for word in words] + [0.008, 0.002, 0.002]
    vocabulary = np.array([*words, ".\n\n", "it’s", '"so"'], object)
    encode = msgspec.json.Encoder().encode_lines
    while True:
        ends = np.cumsum(1 + random.lognormal(3, 1, _BATCH).astype(int))
        drawn = random.choice(vocabulary, ends[-1], p=np.divide(shares, sum(shares))).tolist()
        numbers = random.integers(1 << 40, size=(_BATCH, 4)).tolist()
        rows = []
        for start, end, luck, (id_, link, author, group) in zip(
            [0, *ends], ends, random.random(_BATCH), numbers, strict=False
        ):
            body, name = " ".join(drawn[start:end]), f"user{author % 10**6}"
            if luck < MATCHES:
                body += f". I have {terms[id_ % len(terms)]} again"
            elif luck > 1 - deleted:
                body = name = "[deleted]"
            board = f"board{group % 5000}"
            rows.append(
                {"id": f"{id_:x}", "link_id": f"t3_{link:x}", "parent_id": f"t3_{link:x}",
                 "author": name, "body": body, "subreddit": board, "score": group % 40,
                 "created_utc": 1_700_000_000 + link % 2_600_000,
                 "permalink": f"/r/{board}/comments/{link:x}/_/{id_:x}/", **_UNUSED_FIELDS}
            )  # fmt: skip
        yield encode(rows)


def generate(folder: Path, size: int, deleted: float) -> tuple[list[Path], Path, Path]:
    """The same lines as several compressed files, as one, and as one plain file."""
    files = [folder / f"RC_{number}.zst" for number in range(FILES)]
    joined, plain, batches = folder / "all.zst", folder / "all.jsonl", comments(0, deleted)
    with plain.open("wb") as everything:
        for number, file in enumerate(files, 1):
            with zstandard.open(
                file, "wb", zstandard.ZstdCompressor(compression_params=_AS_REDDIT)
            ) as packed:
                while everything.tell() < size * number / FILES:
                    everything.write(batch := next(batches))
                    packed.write(batch)
    with joined.open("wb") as packed:
        packed.writelines(file.read_bytes() for file in files)
    return files, joined, plain


def decompress(files: list[Path]) -> None:
    for file in files:
        with zstandard.open(file, dctx=zstandard.ZstdDecompressor(max_window_size=2**31)) as stream:
            while stream.read(1 << 19):
                pass


def main() -> None:
    os.environ["POLARS_MAX_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    if (DATA / "communities").exists():
        measure_real()
    for deleted in (0.0, DELETED):
        print(f"With {deleted:.0%} of the comments deleted")
        measure(int(sys.argv[1]) if sys.argv[1:] else 1000, deleted)


def as_networks(folder: Path) -> tuple[Path, Path]:
    """The diabetes and heart boards' posts, amid the other fields of real Reddit lines."""
    csv.field_size_limit(1 << 30)
    with gzip.open(data_file("communities/diabetes-heart.csv.gz"), "rt", newline="") as table:
        posts = list(csv.DictReader(table))
    comment, submission = (
        json.loads(data_file(f"formats/reddit/{kind}_sample.jsonl").read_bytes().splitlines()[0])
        for kind in ("RC", "RS")
    )
    reddit, bluesky = folder / "diabetes-heart.zst", folder / "diabetes-heart.jsonl"
    with zstandard.open(reddit, "wt") as dump, bluesky.open("w") as stream:
        for number, post in enumerate(posts):
            text, author = post["text"], f"user{post['author']}"
            opening = submission | {"title": post["title"], "selftext": text}
            line = comment | {"body": text} if post["parent_id"] else opening
            print(json.dumps(line | {"id": f"{number:x}", "author": author}), file=dump)
            commit = {"operation": "create", "collection": "app.bsky.feed.post",
                      "rkey": str(number), "record": {"text": text[:300]}}  # fmt: skip
            event = {"did": f"did:plc:{author}", "time_us": 1_730_000_000 * 10**6, "kind": "commit"}
            print(json.dumps(event | {"commit": commit}), file=stream)
    return reddit, bluesky


def measure_real() -> None:
    table = data_file("communities/rare-disease.csv.gz")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        small = data_file("formats/reddit/RC_sample.zst")
        command(small, folder / "first", 1)  # compiles the vocabulary, if this is its first use
        for archive in (table, *as_networks(folder), small):
            command(archive, folder / f"scan of {archive.name}", 1)
        command(table, folder / "two", 2)


def command(archive: Path, out: Path, workers: int) -> None:
    """`peerwell mentions scan`, from its start to its end."""
    scan = ["mentions", "scan", str(archive), "--out", str(out), "--workers", str(workers)]
    run = partial(subprocess.run, [sys.executable, "-m", "peerwell", *scan], check=True)
    clock = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = timed(f"{archive.name}, workers: {workers}", partial(run, capture_output=True))
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - clock
    manifest = json.loads((out / "manifest.json").read_bytes())
    read, matched = manifest["posts_read"], manifest["posts_matched"]
    print(f"  {read:,} posts, of which {matched:,} match: {read / seconds:,.0f} a second")
    if workers == 1:
        print(f"  {cpu:.2f} s of processor time: {read / cpu:,.0f} a second")


def follow(scan: Path, files: list[Path], pool_posts: int) -> float | None:
    """The processor time of a cohort, in a version that has them."""
    try:
        from peerwell.mentions.cohorts import build_cohort
    except ImportError:
        return None
    clock = time.process_time()
    build_cohort(scan, files, scan.with_name("cohort"), pool_posts=pool_posts, workers=1)
    return time.process_time() - clock


def measure(megabytes: int, deleted: float) -> None:
    # polars reads its thread limit on import
    from peerwell.mentions.scan import scan_files

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        files, joined, plain = generate(folder, megabytes * 10**6, deleted)

        def scan(label: str, inputs: list[Path], workers: int) -> float:
            return timed(
                label, lambda: manifest.update(scan_files(inputs, folder / label, workers=workers))
            )

        manifest: dict[str, int] = {}
        clock = time.process_time()
        peer = timed("peer: zstandard, decompression alone", lambda: decompress(files))
        peer_cpu = time.process_time() - clock
        with ThreadPoolExecutor(2) as pool:
            halves = [files[::2], files[1::2]]
            peer_two = timed("peer: the same on two cores", lambda: [*pool.map(decompress, halves)])
        first = scan(f"{FILES} files, one worker, with start-up", files, 1)
        clock = time.process_time()
        one = scan(f"{FILES} files, one worker", files, 1)
        cpu = time.process_time() - clock
        following = follow(
            folder / f"{FILES} files, one worker", files, manifest["posts_read"] // 50
        )
        first_two = scan(f"{FILES} files, two workers, with start-up", files, 2)
        two = scan(f"{FILES} files, two workers", files, 2)
        lone = scan("one compressed file, two workers", [joined], 2)
        plain_two = scan("one plain file, two workers", [plain], 2)
        plain_one = scan("one plain file, one worker", [plain], 1)
    share = manifest["posts_matched"] / manifest["posts_read"]
    print(f"{megabytes:,} MB, {manifest['lines_read']:,} lines, {share:.2%} of posts match")
    print(
        f"One worker runs at {peer / one:.2f} of the speed of decompression; "
        f"{peer_cpu / cpu:.2f} in processor time, {peer / first:.2f} with start-up"
    )
    print(
        f"Two workers run at {one / two:.2f} times one; {first / first_two:.2f} with "
        f"start-up, {one / lone:.2f} on one compressed file, "
        f"{plain_one / plain_two:.2f} on a plain one; the peer gains {peer / peer_two:.2f}"
    )
    print(
        f"Two workers run at {peer / two:.2f} of the speed of decompression on one core, "
        f"and {peer_two / two:.2f} of that on two"
    )
    if following:
        print(
            f"A cohort with a pool of 2% takes {following / cpu:.2f} of the scan's processor time"
        )
    print(f"Peak memory of the main process: {peak_gigabytes():.2f} GB")


if __name__ == "__main__":
    main()
