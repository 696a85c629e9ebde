"""The disclosure report for a scan, corrected by the labels that were drawn from it."""

from pathlib import Path

import polars as pl

from peerwell.errors import InputError
from peerwell.mentions.corpus import text_digest
from peerwell.mentions.report.disclosure import (
    LEAST_LABELS,
    Report,
    disclosure_report,
    random_labels,
)
from peerwell.mentions.scan import read_scan
from peerwell.stats.small_counts import FEWEST


def scan_report(
    folder: Path,
    labelled: pl.DataFrame | None = None,
    least: int = FEWEST,
    conflicts: int = 0,
) -> tuple[Report, list[str]]:
    """The report, and what its reader must know.

    `labelled` holds a project's resolved labels, and `conflicts` counts its items that are open.
    """
    rows, manifest = read_scan(folder)
    mentions = rows.select("id", "author", "created_at", "issue", "subject").collect()
    notices = [] if manifest["complete"] else ["The scan is unfinished, so this is only a part."]
    notices += manifest.get("notices", ())
    model = manifest["model"]["name"]
    if labelled is None:
        return disclosure_report(mentions, model, None, least), notices
    if labelled.is_empty():
        raise InputError(
            "This project has no settled label yet. See what is open with `peerwell labels status`."
        )
    unseen = _unseen(labelled, set(manifest["model"].get("learnt", ())))
    if seen := len(labelled) - len(unseen):
        notices.append(f"Labels left out because the model was trained on them: {seen:,}.")
    labels = random_labels(unseen).join(mentions, on=["id", "issue"], how="semi")
    if labels.is_empty() and seen:
        raise InputError(
            f"{model} was trained on this project's labels, so they cannot show its errors. "
            "Draw a new stratified sample from this scan, and label that."
        )
    if labels.is_empty():
        raise InputError(
            f"No label of this project is of a post drawn at random from {folder}. "
            "Draw a stratified sample from this scan, and label that. If you labelled another "
            "scan of the same posts, scan again with its key as --key-file."
        )
    notices.append(
        f"{len(labels):,} of {len(labelled):,} settled labels were drawn at random from this scan, "
        f"and only those count. An issue needs {LEAST_LABELS} to be corrected."
    )
    if conflicts:
        notices.append(
            f"Items still in conflict, and so left out: {conflicts:,}. They are the hard posts, so "
            "the corrected rates may be biased until a third labeller settles them."
        )
    return disclosure_report(mentions, model, labels, least), notices


def _unseen(labelled: pl.DataFrame, learnt: set[str]) -> pl.DataFrame:
    """A model errs too little on the posts that it learnt from."""
    if not learnt:
        return labelled
    return labelled.filter(pl.Series([text_digest(it) not in learnt for it in labelled["text"]]))
