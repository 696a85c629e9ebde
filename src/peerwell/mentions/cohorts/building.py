"""Makes a cohort from a scan and the archive that was scanned, or resumes doing so."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from peerwell import exhibits
from peerwell.concepts import Vocabulary
from peerwell.errors import InputError
from peerwell.files import Location, digest, located, published
from peerwell.mentions.cohorts import stored
from peerwell.mentions.cohorts.following import FollowJob
from peerwell.mentions.cohorts.matching import matched
from peerwell.mentions.cohorts.stored import Cohort
from peerwell.mentions.scan import output, shards
from peerwell.mentions.scan.inputs import Files, Input, find_inputs
from peerwell.mentions.scan.origins import Origin, sources, with_origin
from peerwell.mentions.scan.output import Manifest, read_scan
from peerwell.mentions.scan.run import described, key_beside, run_pass
from peerwell.records import Progress, no_progress
from peerwell.sources.options import ReadOptions
from peerwell.text.pseudonyms import Pseudonyms

MOST_MATCHES = 20
_SAME_CONVERSATION = 7  # days
_FOUND_AGAIN = 0.99  # a pass that reads more of a post's lines may find a few more withdrawn
_DAY = pl.col("created_at").dt.date()
_POST_COLUMNS = ["id", "author", "created_at", "source", "group", "thread", "words", "concepts"]


@dataclass(frozen=True)
class CohortOptions:
    """Whatever decides a cohort, and so must be the same when it resumes."""

    issues: Sequence[str] = ()  # default: any
    threshold: float = 0.5  # the least probability of a post that makes its author a member
    matches: int = 3  # comparison authors for each member, at most
    pool_posts: int = 2_000_000  # about how many posts of other authors are read to find them
    with_text: bool = False
    key_file: str | Path | None = None  # default: SCAN.key


_DEFAULTS = CohortOptions()


def build_cohort(
    scan: Location,
    files: Files,
    out: Location,
    options: CohortOptions = _DEFAULTS,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
    **choices: Any,
) -> Cohort:
    """Follows those who disclosed in `scan` through the `files` of that scan, into `out`.

    Any of the `CohortOptions` can be given by name, as in `issues=["long covid"]`.
    """
    options = replace(options, **choices)
    _check(options)
    shards.check_workers(workers, scheduler)
    scan, folder = located(scan), located(out)
    if folder.is_relative_to(scan):
        raise InputError("Give the cohort a folder outside the scan's (--out).")
    rows, scanned = read_scan(scan)
    inputs = _scanned_inputs(scanned, files)
    issues = _issues(scanned, options.issues)
    disclosures = _disclosures(rows, issues, options.threshold)
    members = "\n".join(disclosures.filter("counts")["author"].unique().sort())
    job = FollowJob(
        folder=folder,
        pseudonyms=_scanned_key(scanned, key_beside(scan, options.key_file, folder)),
        with_text=options.with_text,
        languages=frozenset(scanned["languages"]),
        countries=frozenset(scanned["countries"]),
        read_options=msgspec.convert(scanned["read_options"], ReadOptions),
        piece_bytes=scanned["piece_bytes"],
        vocabulary_fingerprint=Vocabulary.shipped().fingerprint,
        members_digest=digest(members.encode()),
        pool_share=min(1, options.pool_posts / scanned["posts_read"]) if options.matches else 0,
    )
    manifest = described(job, [each.described() for each in inputs]) | {
        "lexicon": {"fingerprint": scanned["lexicon"]["fingerprint"]},
        "model": {name: scanned["model"][name] for name in ("name", "fingerprint")},
        "cohort": {"members": job.members_digest},
        "issues": issues,
        "threshold": options.threshold,
        "matches": options.matches,
        "pool_share": job.pool_share,
    }

    def work() -> None:
        with published(job.members_file) as draft:
            draft.write_text(members)
        origin.start()
        shards.run(job, inputs, workers, scheduler, progress)

    def made_by() -> exhibits.Manifest:
        choices = {name: it for name, it in vars(options).items() if name != "key_file"}
        return exhibits.Manifest.of(
            "build_cohort", {"scan": scan, "files": sources(inputs)}, choices
        )

    origin = Origin(made_by, inputs)
    done = run_pass(folder, manifest, work, partial(_finish, rows, disclosures))
    with_origin(folder, done, origin)
    return stored.read_cohort(folder)


def _check(options: CohortOptions) -> None:
    if not 0.5 <= options.threshold <= 1:
        raise InputError("The threshold is a probability from 0.5 to 1.")
    if options.matches not in range(MOST_MATCHES + 1):
        raise InputError(f"A member can have 0 to {MOST_MATCHES} matches.")
    if options.pool_posts < 1:
        raise InputError("The pool needs 1 post or more. For no comparison group, give 0 matches.")


def _scanned_inputs(scanned: Manifest, files: Files) -> list[Input]:
    """In the scan's order. A copy has another time of change, so `_finish` checks the content."""
    if not scanned["complete"]:
        raise InputError("The scan is unfinished. Run its command again to finish it.")
    if scanned["inputs"][0]["format"] in ("stream", "workspace"):
        raise InputError(
            "A cohort reads the posts a second time, so it needs the scan of files, not of a "
            "stream or a workspace. Save the posts in a file, and scan that."
        )
    left, ordered = find_inputs(files), []
    for wanted in scanned["inputs"]:
        alike = [it for it in left if (it.path.name, it.size) == (wanted["name"], wanted["bytes"])]
        if not alike:
            raise InputError(
                f"The scan read {wanted['name']} ({wanted['bytes']:,} bytes), which is not among "
                "these files or has changed. Give the scan's own files, or scan again."
            )
        ordered.append(min(alike, key=lambda it: it.modified != wanted["modified_ns"]))
        left.remove(ordered[-1])
    if left:
        raise InputError(
            f"The scan did not read {left[0].path.name}, so any disclosure in it is unknown. "
            "Leave it out, or scan all the files together."
        )
    return ordered


def _scanned_key(scanned: Manifest, path: Path) -> Pseudonyms:
    if not path.exists():
        raise InputError(f"The scan's key is not at {path}. Say where it is (--key-file).")
    pseudonyms = Pseudonyms.from_file(path)
    if pseudonyms.fingerprint != scanned["key_fingerprint"]:
        raise InputError(f"{path} is not this scan's key, so no author would be recognised.")
    return pseudonyms


def _issues(scanned: Manifest, given: Sequence[str]) -> list[str]:
    def plain(name: str) -> str:
        return name.casefold().replace("_", " ").replace("-", " ")

    known = {plain(name): name for name in scanned["lexicon"]["issues"]}
    known |= {name: name for name in scanned["lexicon"]["issues"]}
    issues = set()
    for name in [given] if isinstance(given, str) else given:
        if not (issue := known.get(name) or known.get(plain(name))):
            sought = ", ".join(scanned["lexicon"]["issues"])
            raise InputError(f"The scan did not look for {name!r}, only for: {sought}.")
        issues.add(issue)
    return sorted(issues)


def _disclosures(rows: pl.LazyFrame, issues: list[str], threshold: float) -> pl.DataFrame:
    """One that `counts` can make its author a member. Any keeps them out of the comparison."""
    rows = rows.filter(pl.col("subject") == "self", pl.col("author").is_not_null())
    if issues:
        rows = rows.filter(pl.col("issue").is_in(issues))
    counts = (pl.col("probability") >= threshold) & _DAY.is_not_null()
    found = rows.select("id", "author", "issue", date=_DAY, counts=counts).collect()
    if not found["counts"].any():
        raise InputError(
            f"No known author discloses {' or '.join(issues) or 'any issue'} as their own in a "
            f"dated post with a probability of {threshold} or more, so there is no cohort."
        )
    return found


def _finish(
    scan_rows: pl.LazyFrame, disclosures: pl.DataFrame, folder: Path, manifest: Manifest
) -> Manifest:
    posts = pl.concat(
        part.drop_nulls("created_at").select(pl.exclude("created_at"), date=_DAY)
        for part in output.settled(folder, _POST_COLUMNS[:-1])
    )
    others = posts.join(disclosures, "author", "anti")
    authors = matched(_members(disclosures, posts), posts, others, manifest["matches"])
    for name, role in ((stored.MEMBERS, "member"), (stored.COMPARISON, "comparison")):
        output.write_parquet(folder / name, authors.filter(role=role).select(stored.AUTHORS[role]))
    dates = pl.concat([posts["date"], scan_rows.select(date=_DAY).collect()["date"]])
    columns = _POST_COLUMNS + ["text"] * manifest["with_text"]
    entries = posts.join(authors, left_on=["author", "date"], right_on=["author", "entry_date"])
    parts = _placed(output.settled(folder, columns), authors, entries, disclosures)
    found = {"first_day": str(dates.min()), "last_day": str(dates.max())}
    found |= output.counted(folder, manifest) | output.write_parts(folder, parts)
    return output.complete(folder, manifest | found)


def _members(disclosures: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    counted = disclosures.filter("counts")
    standing = counted.join(posts.select("id", "author", "source", "group"), ["id", "author"])
    if len(standing) < _FOUND_AGAIN * len(counted):
        raise InputError(
            "These files lack posts that the scan found, so they have changed since. Scan them "
            "again, and make the cohort in a new folder."
        )
    first = standing.filter(pl.col("date") == pl.col("date").min().over("author")).sort("id")
    return first.group_by("author").agg(
        pl.col("source", "group").first(),
        index_date=pl.col("date").first(),
        issues=pl.col("issue").unique().sort(),
    )


def _placed(
    parts: Iterator[pl.DataFrame],
    authors: pl.DataFrame,
    entries: pl.DataFrame,
    disclosures: pl.DataFrame,
) -> Iterator[pl.DataFrame]:
    """The posts of the authors who are kept, each before, at or after its author's index date."""
    known = authors.select("author", "role", "index_date", "entry_date")
    threads = entries.select("author", "thread", entered=True).unique()
    day, since_entry = ((_DAY - pl.col(c)).dt.total_days() for c in ("index_date", "entry_date"))
    # Replies in the thread of a disclosure go on with it, and are no news of what came later.
    goes_on = pl.col("entered").is_not_null() & (since_entry.abs() <= _SAME_CONVERSATION)
    period = (
        pl.when((day == 0) | (since_entry == 0) | goes_on)
        .then(pl.lit("index"))
        .when(day < 0)
        .then(pl.lit("before"))
        .otherwise(pl.lit("after"))
    )
    discloses = pl.col("id").is_in(disclosures["id"].implode())
    for part in parts:
        kept = part.drop_nulls("created_at").join(known, "author")
        kept = kept.join(threads, ["author", "thread"], "left").sort("id")
        yield kept.select(*part.columns, "role", day=day, period=period, discloses=discloses)
