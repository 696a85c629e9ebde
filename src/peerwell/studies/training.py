"""Training a mention detector on a table of labels, as a report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peerwell.exhibits import Exhibited, Exhibits, Frame, Manifest, Table, intervals
from peerwell.files import Location
from peerwell.frames import records_frame
from peerwell.mentions.corpus import read_corpus
from peerwell.mentions.detection import Detector
from peerwell.mentions.training import Recipe, TrainingReport, train
from peerwell.records import Progress, no_progress
from peerwell.sources.options import ReadOptions


@dataclass(frozen=True, repr=False)
class TrainedDetector(Exhibited):
    """Its exhibits leave out the most informative features, which are words of the posts."""

    detector: Detector
    result: TrainingReport
    manifest: Manifest

    def save_model(self, path: Location) -> Path:
        """A file for the `model` of `detect_mentions` or of a scan."""
        self.detector.save(path := Path(path).expanduser())
        return path

    def exhibits(self) -> Exhibits:
        found, title = self.result, "Held-out posts"
        frame = records_frame(found.figures)
        note = "Precision is at a recall of 0.4. A lower Brier score is better."
        notes = [
            f"Learnt from {found.posts:,} posts, and measured on {found.measured:,}, each held "
            f"out in turn. The gain in AUPRC over the shipped model is {found.gain}, which holds "
            "only for posts that the shipped model did not learn from."
        ]
        if not found.at_random:
            notes.append("Many were picked for a model's doubt, so this understates that model.")
        figure = intervals(title, frame, "model", "auprc", axis="AUPRC (95% interval)")
        parts = {"models": Table(title, frame, note)}, {"models": figure}
        return Exhibits("A trained detector", *parts, notes, self.manifest)


def train_mentions(
    labels: Location | Frame,
    recipe: str = "fast",
    classifier: str | None = None,
    from_scratch: bool = False,
    progress: Progress = no_progress,
    **options: Any,
) -> TrainedDetector:
    """`labels` has text and label, and perhaps issue. `options` are those of `ingest`."""
    chosen = Recipe(recipe, classifier, from_shipped=not from_scratch)
    detector, report = train(read_corpus(labels, ReadOptions.named(options)), chosen, progress)
    options |= {"recipe": recipe, "classifier": classifier, "from_scratch": from_scratch}
    made = {"model": detector.fingerprint}
    manifest = Manifest.of("train_mentions", {"labels": labels}, options, made)
    return TrainedDetector(detector, report, manifest)
