"""The analysis of a workspace, with labels from a table, a mapping, a project or the demo."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import msgspec

from peerwell.errors import InputError
from peerwell.exhibits import digest
from peerwell.frames import Frame
from peerwell.labelling.queries import StoredProject
from peerwell.labelling.schemes import Scheme
from peerwell.research.camps.analysis import CampReport, analyse
from peerwell.research.camps.labels import Labels, folded, gather, sides
from peerwell.research.camps.queries import camp_activity, member_names
from peerwell.research.camps.tables import Rating, read_ratings
from peerwell.sources.files.archives import source_of
from peerwell.sources.options import ReadOptions
from peerwell.stats.sampling import UNCERTAINTY
from peerwell.store.activity import newest_post_time
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings
from peerwell.store.provenance import workspace_manifest

Source = str | PathLike[str] | Mapping[str, str] | Frame | None


def study_camps(
    database: Database,
    source: Source,
    project: str | None,
    camps: Sequence[str],
    unit: str,
    reading: Mapping[str, Any],
) -> CampReport:
    options, inputs = ReadOptions.named(reading), {"labels": source}
    settings = load_settings(database)
    if source is None and project is None and settings.invented:
        from peerwell.sources.demo import camp_labels

        source = camp_labels(settings.demo_seed)
    if project is not None and source is None:
        labels = _project_labels(StoredProject(database, project), camps)
    elif project is not None or source is None:
        raise InputError("Give either a table of labels or a labelling --project.")
    elif isinstance(source, Mapping):
        ratings = [Rating(str(item), "", str(label)) for item, label in source.items() if label]
        labels = gather(unit, ratings, camps)
    else:
        labels = gather(*read_ratings(source_of(source), options), camps)
    with database.reading():
        until = newest_post_time(database).timestamp() + 1  # a datetime may round down
        activity, names = camp_activity(database, until), member_names(database)
    report = analyse(activity, labels, names)
    asked = {"project": project, "camps": camps, "unit": unit, **reading}
    answers = {"labels": digest(labels.answers)}
    return report.recorded(workspace_manifest(database, "camps", asked, inputs, answers))


def _project_labels(project: StoredProject, camps: Sequence[str]) -> Labels:
    """The camps are two of the scheme's options if they can be, and otherwise its classes."""
    if any(sample["source"] != "posts" for sample in msgspec.json.decode(project.samples)):
        raise InputError(
            "That project's items are not the workspace's posts. Export it with --resolved, and "
            "give the file with --column post=source or --column member=source."
        )
    classes = msgspec.json.decode(project.scheme, type=Scheme).classes
    named = {folded(camp) for camp in camps}
    by_option = named <= set(map(folded, classes)) if camps else len(sides(classes)) == 2
    answers = project.answers()
    items = project.items(answers)
    ratings = [
        Rating(item.source, rater, option if by_option else classes[option])
        for item in items
        for rater, option in answers[item.id].items()
        if option
    ]
    picked = {item.source for item in items if item.drawn == UNCERTAINTY}
    return replace(gather("post", ratings, camps), least_answers=2, hand_picked=picked)
