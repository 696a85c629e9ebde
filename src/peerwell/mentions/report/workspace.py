"""The disclosure report for a workspace's own posts. Nothing is kept about any post or member."""

from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
import polars as pl
from msgspec.structs import replace

from peerwell.arrays import SavedModel
from peerwell.mentions.detection import load_detector
from peerwell.mentions.lexicon import Lexicon, Term
from peerwell.mentions.public_posts import public_posts
from peerwell.mentions.report.disclosure import disclosure_report
from peerwell.mentions.report.results import Report
from peerwell.mentions.report.samples import read_labels
from peerwell.records import Progress
from peerwell.store.database import Database
from peerwell.store.model_files import ModelFile
from peerwell.store.own_words import own_words
from peerwell.store.preferences import load_settings
from peerwell.store.revisions import current_revision

_COLUMNS = pl.Schema(
    {
        "id": pl.String(),
        "author": pl.String(),
        "created_at": pl.Datetime("us", "UTC"),
        "issue": pl.String(),
        "subject": pl.String(),
        "probability": pl.Float64(),
    }
)


class Counted(msgspec.Struct, frozen=True):
    made_at: datetime
    revision: int  # of the content
    posts_read: int
    report: Report
    conflicts: int | None = None  # items left out of the correction; None if it was not recorded
    detector: str | None = None  # its fingerprint; None in counts that had long COVID as COVID

    def is_current(self, database: Database) -> bool:
        return self.revision == current_revision(database).latest


def count_mentions(
    database: Database, labelled: Sequence[pl.DataFrame], conflicts: int, progress: Progress
) -> None:
    """With `accurate`, unless the workspace has switched embedding off.

    `labelled` holds the labels of each project that was drawn from the workspace's posts, and
    `conflicts` counts their items that are open.
    """
    model = "accurate" if load_settings(database).embedding_model else "fast"
    detector, lexicon, revision = (
        load_detector(model),
        lexicon_of(database),
        current_revision(database).latest,
    )
    rows, read = [], 0
    for read, post in enumerate(public_posts(database), 1):
        progress(f"Reading posts: {read:,} so far", read, None)
        text = f"{post.title}\n{post.text}".strip()
        if not (found := lexicon.find(text)):
            continue
        (mention,) = detector.detect([text], lexicon=lexicon, found=[found])
        for issue, each in sorted(mention.verdicts.items()):
            verdict = each.subject, each.probability
            rows.append((post.id, post.author, post.created_at, issue, *verdict))
    mentions = pl.DataFrame(rows, _COLUMNS, orient="row")
    labels = [read_labels(each, mentions["issue"]) for each in labelled]
    report = disclosure_report(mentions, model, pl.concat(labels) if labels else None)
    counted = Counted(datetime.now(UTC), revision, read, report, conflicts, detector.fingerprint)
    _file(database).save(SavedModel(msgspec.to_builtins(counted), {}))


def lexicon_of(database: Database) -> Lexicon:
    """With the community's own words for health issues, and its own conditions."""
    shipped, terms = Lexicon.shipped(), []
    for word in own_words(database):
        drug = word.kind == "drug"
        issues = [m.issue for m in shipped.find(word.name) if (m.issue in shipped.drugs) == drug]
        if not (issues or word.kind == "condition"):
            continue
        issue = issues[0] if issues else word.name.lower()
        terms += [Term(issue, word.wording), *([] if issues else [Term(issue, word.name)])]
    return Lexicon([*dict.fromkeys(terms), *shipped.terms]) if terms else shipped


def last_count(database: Database) -> Counted | None:
    counted = _file(database).load()
    if counted and counted.conflicts is None:  # such a count tested the uncorrected verdicts
        report = replace(counted.report, rates_differ=None, own_against_other=None)
        return replace(counted, report=report)
    return counted


def _file(database: Database) -> ModelFile[Counted]:
    return ModelFile(
        database.folder, "mentions", lambda saved: msgspec.convert(saved.manifest, Counted)
    )
