"""A sample to label in a notebook, and its labels on the way back."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from peerwell.errors import InputError
from peerwell.files import Location
from peerwell.frames import Frame, as_frame, as_ids
from peerwell.mentions.corpus import SUBJECTS
from peerwell.mentions.scan import read_scan
from peerwell.mentions.scan.output import Manifest
from peerwell.stats.sampling import STRATIFIED, stratified

_WHOSE = SUBJECTS | {"self": "self"}
_MEANINGS = dict.fromkeys(("1", "1.0", "true", "yes", *_WHOSE), True) | dict.fromkeys(
    ("0", "0.0", "false", "no", "metaphor", "viewpoint", "worry", "none"), False
)


def sample_mentions(
    scan: Location | Frame,
    per_issue: int = 100,
    *,
    issues: Sequence[str] | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """Posts drawn at random from each issue: id, issue, text, drawn and an empty label.

    The detector's verdicts are left out, so that they sway nobody. The rows are shuffled, so the
    first ones are a random sample too. A larger draw with the same seed includes this one.
    """
    if not (isinstance(per_issue, int) and per_issue >= 1):
        raise InputError(f"per_issue must be a whole number from 1, not {per_issue!r}.")
    if not (isinstance(seed, int) and seed >= 0):
        raise InputError(f"The seed must be a whole number from 0, not {seed!r}.")
    rows, manifest = open_scan(scan, ["id", "issue", "text"], issues)
    if manifest and not manifest["with_text"]:
        raise InputError(f"The scan in {scan} has no texts. Scan again with --with-text.")
    if manifest and not manifest["complete"]:
        raise InputError(f"The scan in {scan} is unfinished. Run it again to finish it.")
    strata = rows.select("issue").collect()["issue"]
    size = int(strata.unique_counts().clip(upper_bound=per_issue).sum())
    drawn = pl.Series("index", stratified(strata.rank("dense"), size, seed), pl.UInt32)
    found = rows.with_row_index().filter(pl.col("index").is_in(drawn.implode()))
    texts = found.select("index", "id", "issue", "text").collect(engine="streaming")
    ordered = drawn.to_frame().join(texts, "index", maintain_order="left").drop("index")
    return ordered.with_columns(drawn=pl.lit(STRATIFIED), label=pl.lit(None, pl.String))


def open_scan(
    scan: Location | Frame, needs: Sequence[str], issues: Sequence[str] | None
) -> tuple[pl.LazyFrame, Manifest]:
    """A scan's rows and manifest. A frame of such rows must have `needs`, and has no manifest."""
    if isinstance(scan, str | Path):
        rows, manifest = read_scan(Path(scan).expanduser())
    else:
        frame, manifest = as_frame(scan, needs, "The scan"), {}
        frame = frame.with_columns(as_ids(frame["id"]), pl.col("issue").cast(pl.String))
        keys = frame.select("id", "issue")
        if keys.is_duplicated().any() or len(keys.drop_nulls()) < len(keys):
            raise InputError("The scan needs an id and an issue in each row, and each pair once.")
        rows = frame.lazy()
    if issues is None:
        return rows, manifest
    wanted = [issues] if isinstance(issues, str) else list(issues)
    held = rows.select(pl.col("issue").unique().sort()).collect()["issue"].to_list()
    if unknown := [issue for issue in wanted if issue not in held]:
        raise InputError(f"The scan has no post on {unknown[0]!r}. It has: {', '.join(held)}.")
    return rows.filter(pl.col("issue").is_in(wanted)), manifest


def read_labels(labels: Location | Frame) -> pl.DataFrame:
    """The columns of `design.LABELS` and text, from a labelled sample or a project's labels.

    `positive` is null where the label is empty.
    """
    table = _read_csv(labels) if isinstance(labels, str | Path) else labels
    frame = as_frame(table, what="The table of labels")
    for ours, projects in ("id", "source"), ("label", "positive"):
        if ours not in frame.columns and projects in frame.columns:
            frame = frame.rename({projects: ours})
    frame = as_frame(frame, ["id", "issue", "label"], "The table of labels")
    if "drawn" not in frame.columns:
        raise InputError(
            "The table of labels has no column drawn, so it may not be a random sample. Keep the "
            f'column, or set it to "{STRATIFIED}" if you drew at random in each issue.'
        )
    absent = [name for name in ("option", "text") if name not in frame.columns]
    frame = frame.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    frame = frame.with_columns(_word("label"), _word("option"), _word("drawn"))
    if unknown := set(frame["label"].drop_nulls()) - set(_MEANINGS):
        raise InputError(
            f"The label {min(unknown)[:30]!r} is not understood. Use 1 for a personal mention, 0 "
            "for any other, or author, relative, someone-else, metaphor, viewpoint, worry or none."
        )
    whose = (pl.col(name).replace_strict(_WHOSE, default=None) for name in ("label", "option"))
    read = frame.select(
        id=as_ids(frame["id"]),
        issue=pl.col("issue").cast(pl.String),
        positive=pl.col("label").replace_strict(_MEANINGS, default=None, return_dtype=pl.Boolean),
        whose=pl.coalesce(whose).cast(pl.String),
        at_random=pl.col("drawn").eq_missing(STRATIFIED),
        text=pl.col("text").cast(pl.String),
    )
    if read.select("id", "issue", "positive").drop_nulls().unique()[:, :2].is_duplicated().any():
        raise InputError("A post has two labels that disagree. Settle them, and give it one row.")
    return read


def _word(name: str) -> pl.Expr:
    word = pl.col(name).cast(pl.String).str.strip_chars().str.to_lowercase()
    return word.str.replace_all(r"[\s_]+", "-").replace("", None)


def _read_csv(path: Location) -> pl.DataFrame:
    try:
        content = Path(path).expanduser().read_bytes()
        return pl.read_csv(content, infer_schema=False, encoding="utf8-lossy")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except pl.exceptions.PolarsError:
        raise InputError(f"{path} is not a CSV file. Save it as one, or give a frame.") from None
