"""Where a project's items come from, and how they are drawn."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from peerwell.errors import InputError
from peerwell.frames import Frame, is_frame
from peerwell.labelling.queries import Candidate, identity, post_candidates
from peerwell.labelling.tables import read_candidates
from peerwell.sources.files.archives import source_of
from peerwell.sources.options import ReadOptions
from peerwell.stats.sampling import GIVEN, STRATIFIED, most_uncertain, stratified
from peerwell.store.database import Database

MOST_ITEMS = 50_000


class Pool(NamedTuple):
    """Candidates, whose texts need not be in memory until some are chosen."""

    source: str
    frame: pl.DataFrame  # issue and probability
    fetch: Callable[[list[int]], list[Candidate]]
    left_out: int = 0
    at_random: bool = False  # it is itself a stratified sample


def open_pool(
    database: Database,
    source: str | Path | Frame | Sequence[Candidate] | None,
    mentions: bool,
    score: bool,
    options: ReadOptions,
) -> Pool:
    left_out, at_random = 0, False
    if source is None:
        kind, listed = "posts", _posts(database, mentions)
    elif isinstance(source, Iterable) and not (isinstance(source, str) or is_frame(source)):
        kind, listed = "list", list(source)
    elif isinstance(path := source_of(source), Path) and path.is_dir():
        return _scan_pool(path, mentions)
    else:
        kind, (listed, left_out, at_random) = "table", read_candidates(path, options)
    if mentions and score:
        listed = scored(listed)
    frame = pl.DataFrame(
        [(each.issue, each.probability) for each in listed],
        {"issue": pl.String, "probability": pl.Float64},
        orient="row",
    )
    return Pool(kind, frame, lambda rows: [listed[row] for row in rows], left_out, at_random)


def _posts(database: Database, mentions: bool) -> list[Candidate]:
    """For mentions, a post once for each issue that it names. Otherwise every post."""
    from peerwell.mentions.report.workspace import lexicon_of  # slow to import

    find = lexicon_of(database).find  # as the count does, so that any of its posts may be drawn
    return [
        post._replace(issue=issue)
        for post in post_candidates(database)
        for issue in (sorted({match.issue for match in find(post.text)}) if mentions else [""])
    ]


def _scan_pool(folder: Path, mentions: bool) -> Pool:
    from peerwell.mentions.scan import read_scan  # slow to import

    scan, manifest = read_scan(folder)
    if any(each.get("format") == "workspace" for each in manifest["inputs"]):
        raise InputError(
            "That scan is of a workspace, and a copy of its texts would outlive deleted posts. "
            "Leave the source out, to draw from the posts themselves."
        )
    if not manifest["with_text"]:
        raise InputError(f"The scan in {folder} has no texts. Scan again with --with-text.")
    if not manifest["complete"]:
        raise InputError(f"The scan in {folder} is unfinished. Run it again to finish it.")
    if not mentions:  # the scan's probability answers another question
        scan = scan.with_columns(probability=pl.lit(None, pl.Float64))

    def fetch(rows: list[int]) -> list[Candidate]:
        wanted = scan.with_row_index().filter(pl.col("index").is_in(rows))
        found = wanted.select("index", "id", "text", "issue", "probability")
        by_row = {row: Candidate(*rest) for row, *rest in found.collect(engine="streaming").rows()}
        return [by_row[row] for row in rows]

    return Pool("scan", scan.select("issue", "probability").collect(), fetch)


def only(pool: Pool, issues: Sequence[str]) -> Pool:
    """The candidates that name one of these issues, in any case."""
    named = pool.frame["issue"].cast(pl.String).str.to_lowercase()
    wanted, held = [issue.lower() for issue in issues], set(named.unique()) - {""}
    if unknown := [issue for issue in wanted if issue not in held]:
        others = f" Its issues: {', '.join(sorted(held)[:100])}." if held else ""
        raise InputError(f"No item of the {pool.source} is on {unknown[0]!r}.{others}")
    kept = named.is_in(wanted).arg_true()
    return pool._replace(
        frame=pool.frame[kept], fetch=lambda rows: pool.fetch(kept.gather(rows).to_list())
    )


def draw(
    pool: Pool, method: str, size: int, seed: int, held: set[tuple[str, str]]
) -> list[Candidate]:
    """A sample passes over the identities in `held`."""
    if pool.frame.is_empty():
        raise InputError(
            f"There is nothing to label in the {pool.source}. Items need public text, and the "
            "mentions scheme takes only those posts of a workspace that name a health issue."
        )
    if method == GIVEN:
        if len(pool.frame) > MOST_ITEMS:
            raise InputError(f"A project holds up to {MOST_ITEMS:,} items. Give --size to sample.")
        return pool.fetch(np.random.default_rng(seed).permutation(len(pool.frame)).tolist())
    if method == STRATIFIED:
        strata = pool.frame["issue"].cast(pl.String).rank("dense").to_numpy()
        drawn = pool.fetch(stratified(strata, size + len(held), seed).tolist())
        return [each for each in drawn if identity(each) not in held][:size]
    if pool.frame["probability"].has_nulls():
        raise InputError(
            "With this scheme, an uncertainty sample needs a table with a probability in each row."
        )
    nearest = pool.fetch(most_uncertain(pool.frame["probability"], size + len(held), seed).tolist())
    fresh = [each for each in nearest if identity(each) not in held]
    chosen = most_uncertain(np.array([each.probability for each in fresh]), size, seed)
    return [fresh[row] for row in chosen]


def scored(candidates: list[Candidate]) -> list[Candidate]:
    """Those without a probability get the fast detector's."""
    bare = [each for each in candidates if each.probability is None]
    if not bare:
        return candidates
    from peerwell.mentions.detection import load_detector  # slow to import

    texts, issues = [each.text for each in bare], [each.issue or None for each in bare]
    found = iter(load_detector("fast").detect(texts, issues))
    return [
        each._replace(probability=next(found).probability) if each.probability is None else each
        for each in candidates
    ]
