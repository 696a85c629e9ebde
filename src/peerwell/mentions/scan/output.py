"""A scan's folder: a manifest, pieces while it runs, and settled parts when it is complete.

A piece holds the rows and the counts of one stretch of input in one file, published by rename,
so a scan that is killed has either both or neither.
"""

import io
import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from peerwell.errors import InputError, PeerwellError
from peerwell.files import clear_drafts, published

MANIFEST = "manifest.json"
PIECES = "unfinished"
PART_ROWS = 500_000
_LITTLE_WORK = 20_000  # posts of a table

CONCEPTS = pl.List(
    pl.Struct(
        {
            "id": pl.String,
            "name": pl.String,
            "kind": pl.String,
            "negated": pl.Boolean,
            "use": pl.String,
        }
    )
)
COLUMNS = pl.Schema(
    {
        "id": pl.String(),
        "author": pl.String(),
        "created_at": pl.Datetime("us", "UTC"),
        "source": pl.String(),
        "group": pl.String(),
        "thread": pl.String(),
        "language": pl.String(),
        "country": pl.String(),
        "issue": pl.String(),
        "term": pl.String(),
        "probability": pl.Float64(),
        "subject": pl.String(),
        "concepts": CONCEPTS,
        "text": pl.String(),
    }
)
# A row with no id either withdraws the older versions of whatever refers to its `target`, or
# gives the group of a thread.
_REFERENCES = ("post", "dated_post", "thread", "owner")
_SETTLING = ("id", "issue", "group", "target", "version", *_REFERENCES)
PIECE_COLUMNS = pl.Schema(
    {
        **COLUMNS,
        **dict.fromkeys((*_REFERENCES, "target", "concepts"), pl.String()),
        "version": pl.Float64(),
        "words": pl.Int32(),
    }
)
TOTALS = ("lines_read", "lines_not_parsed", "posts_read", "posts_matched", "posts_filters_missed")
REASONS = ("broken", "skipped", "filtered")

Manifest = dict[str, Any]
Counts = Counter[str]  # by one of TOTALS, by one of REASONS and `:reason`, or by a `notice_key`


def read_scan(folder: str | Path) -> tuple[pl.LazyFrame, Manifest]:
    """One row a post and issue, and the manifest. Of an unfinished scan, what it has so far."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    if "cohort" in manifest:
        raise InputError(f"{folder} holds a cohort. Give the folder of its scan.")
    if not manifest["complete"]:
        parts = [part.lazy() for part in settled(folder, _columns(manifest))]
        return pl.concat(parts), manifest | counted(folder, manifest)
    rows = read_parts(folder, manifest["parts"])
    stored = rows.collect_schema()  # an older scan has no group, thread or concepts
    columns = _columns(manifest)
    blank = {name: pl.lit(None, COLUMNS[name]) for name in columns if name not in stored}
    return rows.with_columns(**blank).select(columns), manifest


def read_parts(folder: Path, names: Iterable[str]) -> pl.LazyFrame:
    paths = [folder / name for name in names]
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path} is missing. Restore it, or scan again into a new folder.")
    return pl.scan_parquet(paths, glob=False)


def _columns(manifest: Manifest) -> list[str]:
    return [name for name in COLUMNS if name != "text" or manifest["with_text"]]


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        manifest = None
    if not (isinstance(manifest, dict) and "complete" in manifest):
        raise InputError(f"There is no scan in {folder}. Make one with `peerwell mentions scan`.")
    return manifest


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Its error is no InputError, which a reader would put down to the file that it has open."""
    try:
        yield
    except OSError as error:
        raise PeerwellError(
            f"Cannot write the scan to {folder}: {error.strerror or error}. "
            "Put that right, and run the command again."
        ) from None


def begin(folder: Path, manifest: Manifest) -> None:
    _write_manifest(folder, manifest | {"complete": False} | counted(folder, manifest))
    (folder / PIECES).mkdir(exist_ok=True)


def abandon_if_little(folder: Path, manifest: Manifest) -> None:
    """A scan that failed near its start may start again with other options."""
    counts = counted(folder, manifest)
    if not counts["lines_read"] and counts["posts_read"] < _LITTLE_WORK:
        tidy(folder)
        (folder / MANIFEST).unlink()


def piece_path(folder: Path, source: int, number: int) -> Path:
    return folder / PIECES / f"{source:05}-{number:09}.parquet"


def notice_key(source: int, text: str) -> str:
    return f"{source:05}:{text}"


def write_piece(
    path: Path,
    rows: list[dict[str, Any]],
    withdrawals: list[tuple[str, float]],
    homes: dict[str, str],
    counts: Counts,
) -> None:
    targets = pl.DataFrame(
        {"target": [it[0] for it in withdrawals], "version": [it[1] for it in withdrawals]},
        {"target": pl.String, "version": pl.Float64},
    )
    threads = pl.DataFrame(
        {"thread": [*homes], "group": [*homes.values()]}, {"thread": pl.String, "group": pl.String}
    )
    columns = {name: [row.get(name) for row in rows] for name in PIECE_COLUMNS}
    frame = pl.concat([pl.DataFrame(columns, PIECE_COLUMNS), targets, threads], how="diagonal")
    with writing(path.parent.parent):  # a piece is soon read and gone, so it is packed lightly
        write_parquet(path, frame, metadata={"counts": json.dumps(counts)}, compression="lz4")


def finish(folder: Path, manifest: Manifest) -> Manifest:
    manifest = manifest | write_parts(folder, settled(folder, _columns(manifest)))
    manifest |= counted(folder, manifest)
    manifest["posts_repeated_or_withdrawn"] = manifest["posts_matched"] - manifest["posts_written"]
    return complete(folder, manifest)


def write_parts(folder: Path, parts: Iterable[pl.DataFrame]) -> Manifest:
    """Returns what the manifest says of them."""
    names, rows, posts = [], 0, 0
    for number, part in enumerate(parts):
        names.append(f"part-{number:05}.parquet")
        write_parquet(folder / names[-1], part)
        rows, posts = rows + len(part), posts + part["id"].n_unique()
    return {"posts_written": posts, "rows": rows, "parts": names}


def complete(folder: Path, manifest: Manifest) -> Manifest:
    manifest = manifest | {"complete": True}
    _write_manifest(folder, manifest)
    tidy(folder)
    return manifest


def tidy(folder: Path) -> None:
    """Pieces may hold the words of posts that were deleted later."""
    if (folder / PIECES).exists():
        shutil.rmtree(folder / PIECES)
    clear_drafts(folder)


def _pieces(folder: Path) -> list[Path]:
    return sorted((folder / PIECES).glob("*.parquet"))


def counted(folder: Path, manifest: Manifest) -> Manifest:
    counts: Counts = Counter()
    for piece in _pieces(folder):
        counts.update(json.loads(pl.read_parquet_metadata(piece)["counts"]))
    found: Manifest = {name: counts.pop(name, 0) for name in TOTALS}
    found |= {kind: {} for kind in REASONS}
    noticed_in = defaultdict(list)
    for name, count in sorted(counts.items()):
        kind, _, detail = name.partition(":")
        if kind in REASONS:
            found[kind][detail] = count
        else:
            noticed_in[detail].append(manifest["inputs"][int(kind)]["name"])
    found["notices"] = [
        f"{first} and {len(others):,} more: {text}" if others else f"{first}: {text}"
        for text, (first, *others) in noticed_in.items()
    ]
    return found


def settled(folder: Path, columns: list[str]) -> Iterator[pl.DataFrame]:
    """The last version of each post that still stands, one range of ids at a time."""
    rows = pl.LazyFrame(schema=PIECE_COLUMNS)
    if paths := _pieces(folder):
        rows = pl.scan_parquet(paths, glob=False, schema=PIECE_COLUMNS, missing_columns="insert")
    rows = rows.select(*dict.fromkeys([*columns, *_SETTLING]))
    ranges = 1 + rows.select(pl.col("id").count()).collect(engine="streaming").item() // PART_ROWS
    place = pl.col("id").str.head(6).str.to_integer(base=16, strict=False) * ranges // 16**6
    for number in range(ranges):
        part = rows.filter(place == number).collect(engine="streaming")
        references = pl.concat(part[column] for column in _REFERENCES).unique()
        withdrawn = (
            rows.filter(pl.col("target").is_in(references.implode()))
            .group_by("target")
            .agg(until=pl.col("version").max())
            .collect(engine="streaming")
        )
        for column in _REFERENCES:
            part = part.join(
                withdrawn, left_on=column, right_on="target", how="left", maintain_order="left"
            )
            part = part.filter(pl.col("version") >= pl.col("until").fill_null(0)).drop("until")
        latest = part.filter(pl.col("version") == pl.col("version").max().over("id"))
        # The order of hashes also hides the order of the input.
        part = _with_groups(latest.unique(["id", "issue"], keep="first"), rows).sort("id", "issue")
        if "concepts" in columns:
            part = part.with_columns(pl.col("concepts").str.json_decode(CONCEPTS))
        yield part.select(columns)


def _with_groups(part: pl.DataFrame, rows: pl.LazyFrame) -> pl.DataFrame:
    """A reply in a table seldom repeats the group of its thread."""
    lacking = part["thread"].filter(part["group"].is_null()).unique()
    homes = (
        rows.filter(pl.col("id").is_null() & pl.col("thread").is_in(lacking.implode()))
        .group_by("thread")
        .agg(home=pl.col("group").min())
        .collect(engine="streaming")
    )
    return part.join(homes, "thread", "left").with_columns(pl.coalesce("group", "home"))


def write_parquet(path: Path, frame: pl.DataFrame, **options: Any) -> None:
    """By way of memory, since polars hides the OSError of a write that fails."""
    content = io.BytesIO()
    frame.write_parquet(content, **options)
    with published(path) as draft:
        draft.write_bytes(content.getbuffer())


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    with published(folder / MANIFEST) as draft:
        draft.write_bytes(json.dumps(manifest, indent=2).encode())
