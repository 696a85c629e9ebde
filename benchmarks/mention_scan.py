"""The fast scan of a generated Reddit-style archive, beside decompression alone.

Comments are English words drawn by their frequency, with quotes, line breaks and escapes. One in
a thousand names a health issue. Deleted comments must each be parsed and remembered, so a second
archive has them too. An argument sets the megabytes. Last comes a compressed table of real posts,
of which many match.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
import wordfreq
import zstandard

from benchmarks.measure import data_file, peak_gigabytes, timed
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
    for deleted in (0.0, DELETED):
        print(f"With {deleted:.0%} of the comments deleted")
        measure(int(sys.argv[1]) if sys.argv[1:] else 1000, deleted)
    measure_table(data_file("communities/rare-disease.csv.gz"))


def measure_table(table: Path) -> None:
    from peerwell.concepts import find_concepts
    from peerwell.imports.formats import read_export
    from peerwell.mentions.scan import scan_files
    from peerwell.records import Post
    from peerwell.sources import ReadOptions

    records: list[object] = []
    timed(
        "peer: reading the table alone", lambda: records.extend(read_export(table, ReadOptions()))
    )
    texts = (f"{it.title}\n{it.text}" for it in records if isinstance(it, Post))
    matched = list(filter(Lexicon.shipped().find, texts))
    timed(
        f"concepts alone, in the {len(matched):,} posts that match", lambda: find_concepts(matched)
    )
    with tempfile.TemporaryDirectory() as out:
        timed(f"{table.name}, one core", lambda: scan_files(table, f"{out}/one", workers=1))
        timed(f"{table.name}, two cores", lambda: scan_files(table, f"{out}/two", workers=2))


def measure(megabytes: int, deleted: float) -> None:
    # polars reads its thread limit on import
    from peerwell.mentions.cohorts import CohortOptions, build_cohort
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
        first = scan(f"{FILES} files, one core, with start-up", files, 1)
        clock = time.process_time()
        one = scan(f"{FILES} files, one core", files, 1)
        cpu = time.process_time() - clock
        clock = time.process_time()
        pool_of = CohortOptions(pool_posts=manifest["posts_read"] // 50)
        build_cohort(folder / f"{FILES} files, one core", files, folder / "own", pool_of, workers=1)
        following = time.process_time() - clock
        first_two = scan(f"{FILES} files, two cores, with start-up", files, 2)
        two = scan(f"{FILES} files, two cores", files, 2)
        lone = scan("one compressed file, two cores", [joined], 2)
        plain_two = scan("one plain file, two cores", [plain], 2)
        plain_one = scan("one plain file, one core", [plain], 1)
    share = manifest["posts_matched"] / manifest["posts_read"]
    print(f"{megabytes:,} MB, {manifest['lines_read']:,} lines, {share:.2%} of posts match")
    print(
        f"One core runs at {peer / one:.2f} of the speed of decompression (target: 0.33); "
        f"{peer_cpu / cpu:.2f} in processor time, {peer / first:.2f} with start-up"
    )
    print(
        f"Two cores run at {one / two:.2f} times one (target: 1.7); {first / first_two:.2f} with "
        f"start-up, {one / lone:.2f} on one compressed file, "
        f"{plain_one / plain_two:.2f} on a plain one; the peer gains {peer / peer_two:.2f}"
    )
    print(f"A cohort with a pool of 2% takes {following / cpu:.2f} of the scan's processor time")
    print(f"Peak memory of the main process: {peak_gigabytes():.2f} GB")


if __name__ == "__main__":
    main()
