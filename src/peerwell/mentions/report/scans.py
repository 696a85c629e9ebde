"""The disclosure report for a scan, corrected by the labels that were drawn from it."""

from collections.abc import Sequence

import polars as pl
from msgspec.structs import replace

from peerwell.errors import InputError
from peerwell.exhibits import Manifest
from peerwell.files import Location
from peerwell.frames import Frame, as_ids
from peerwell.mentions.corpus import text_digest
from peerwell.mentions.report.design import LEAST_LABELS
from peerwell.mentions.report.disclosure import disclosure_report
from peerwell.mentions.report.results import USUAL_WIDTH, Report
from peerwell.mentions.report.samples import open_scan, read_labels
from peerwell.stats.small_counts import FEWEST

_NEEDED = "id", "author", "created_at", "issue", "subject"
_POST = ["id", "issue"]


def mention_report(
    scan: Location | Frame,
    labels: Location | Frame | None = None,
    *,
    issues: Sequence[str] | None = None,
    least_authors: int = FEWEST,
    width: float = USUAL_WIDTH,
    conflicts: int = 0,
) -> Report:
    """Rates, differences and trends of personal mentions, corrected by `labels` if there are any.

    `scan` is a scan's folder, or a frame of its rows. `labels` is a frame or CSV file: a labelled
    `sample_mentions`, or a project's settled labels, whose open `conflicts` the report then tells
    of. It says how many more labels would narrow each interval to `width`.
    """
    if not (isinstance(least_authors, int) and least_authors >= 1):
        raise InputError(f"least_authors must be a whole number from 1, not {least_authors!r}.")
    if not (isinstance(width, float) and 0 < width < 1):
        raise InputError(f"The width must be between 0 and 1, as 0.1 is ten points, not {width!r}.")
    rows, made = open_scan(scan, _NEEDED, issues)
    model = made.get("model", {"name": "given"})
    notices = [] if made.get("complete", True) else ["The scan is unfinished, so this is a part."]
    notices += made.get("notices", ())
    mentions, usable = _mentions(rows), None
    sought = made.get("lexicon", {}).get("issues", ())
    if made.get("made_by", {}).get("options", {}).get("issues"):  # the user named each one
        absent = sorted(set(sought) - set(mentions["issue"].unique()))
        if absent and issues is None:
            notices.append(f"No post names: {', '.join(absent)}.")
    elif "covid" in sought and "long covid" not in sought:
        notices.append("This scan's lexicon has no long covid, so covid may include it.")
    if labels is not None:
        given = read_labels(labels, mentions["issue"])
        if issues is not None:
            given = given.join(mentions.select("issue").unique(), "issue", "semi")
        if learnt := set(model.get("learnt", ())):
            mentions = _with_learnt(mentions, [given.lazy(), rows], learnt)
        usable = _usable(given, mentions, model["name"])
    report = disclosure_report(mentions, model["name"], usable, least_authors, width)
    if labels is not None and report.issues:
        # A small issue is sampled whole, so to count its labels would give its size away.
        hidden = set(mentions["issue"].unique()) - {it.issue for it in report.issues}
        notices += _remarks(given.filter(~pl.col("issue").is_in(hidden)), mentions, conflicts)
    manifest = Manifest.of(
        "mention_report",
        {"scan": scan, "labels": labels},
        {"issues": issues, "least_authors": least_authors, "width": width, "conflicts": conflicts},
        {part: made[part]["fingerprint"] for part in ("model", "lexicon") if part in made},
    )
    return replace(report, notices=notices + report.notices, manifest=manifest)


def _mentions(rows: pl.LazyFrame) -> pl.DataFrame:
    """Only a frame of the user's can fail these checks."""
    scored = ["probability"] if "probability" in rows.collect_schema() else []
    frame = rows.select(*_NEEDED, *scored).collect()
    times = frame["created_at"]
    if times.count() and not isinstance(times.dtype, pl.Datetime | pl.Date):
        raise InputError(f"The scan's created_at must hold dates, not {times.dtype}.")
    if set(frame["subject"].drop_nulls().unique()) - {"self", "other"}:
        raise InputError("The scan's subject must be self, other, or null if it is not personal.")
    for scores in frame.select(scored):
        if not (scores.dtype.is_numeric() and scores.is_between(0, 1).all(ignore_nulls=False)):
            raise InputError("The scan's probability must be from 0 to 1 in every row.")
    return frame.with_columns(as_ids(frame["author"]), times.cast(pl.Datetime("us", "UTC")))


def _with_learnt(
    mentions: pl.DataFrame, tables: Sequence[pl.LazyFrame], learnt: set[str]
) -> pl.DataFrame:
    """Marks the posts that trained the model, which are known by their text in any table."""
    was_learnt = pl.col("text").map_elements(lambda text: text_digest(text) in learnt, pl.Boolean)
    ids = [it.filter(was_learnt).select("id") for it in tables if "text" in it.collect_schema()]
    known = pl.concat(ids).collect(engine="streaming")["id"]
    return mentions.with_columns(learnt=pl.col("id").is_in(known.implode()))


def _usable(given: pl.DataFrame, mentions: pl.DataFrame, model: str) -> pl.DataFrame:
    """The labels of this scan's posts."""
    settled = given.drop_nulls("positive")
    if settled.is_empty():
        raise InputError(
            "There is no settled label yet. Fill in the sample's label column, or see what is open "
            "in a project with `peerwell labels status`."
        )
    seen, random = _seen_and_random(settled, mentions)
    if seen and not random:
        raise InputError(
            f"{model} was trained on these labels, so they cannot show its errors. "
            "Draw a new stratified sample from this scan, and label that."
        )
    if not random:
        raise InputError(
            "No label is of a post drawn at random from this scan. "
            "Draw a stratified sample from it, and label that. If you labelled another "
            "scan of the same posts, scan again with its key as --key-file."
        )
    return settled.join(mentions, _POST, "semi")


def _seen_and_random(settled: pl.DataFrame, mentions: pl.DataFrame) -> tuple[int, int]:
    """How many labels of this scan trained the model, and how many others were drawn at random."""
    usable = settled.join(mentions, _POST, "semi")
    fresh = mentions.filter(~pl.col("learnt")) if "learnt" in mentions else mentions
    unseen = usable.join(fresh, _POST, "semi")
    return len(usable) - len(unseen), len(unseen.filter("at_random").unique(_POST))


def _remarks(given: pl.DataFrame, mentions: pl.DataFrame, conflicts: int) -> list[str]:
    """What the reader must know about the labels that were left out."""
    settled = given.drop_nulls("positive")
    seen, random = _seen_and_random(settled, mentions)
    notices = [
        f"{random:,} of {len(settled):,} settled labels were drawn at random from this scan, and "
        f"only those stand for other posts. An issue needs {LEAST_LABELS} to be corrected."
    ]
    if settled.is_empty():
        notices = ["The only labels are of issues that are hidden, so nothing is corrected."]
    if seen:
        notices.append(f"Labels set apart because the model was trained on them: {seen:,}.")
    if blank := len(given) - len(settled):
        notices.append(
            f"Rows with no label, and so left out: {blank:,}. If they were passed over for being "
            "hard, the corrected rates may be biased."
        )
    if conflicts:
        notices.append(
            f"Items still in conflict, and so left out: {conflicts:,}. They are the hard posts, so "
            "the corrected rates may be biased until a third labeller settles them."
        )
    return notices
