"""Peerwell: answers, suggestions, safety and research for online health communities."""

from importlib import import_module
from typing import TYPE_CHECKING

from peerwell.errors import PeerwellError
from peerwell.lazy import exports

if TYPE_CHECKING:
    from peerwell import factors, hazards, links, topics
    from peerwell.community import Community
    from peerwell.concepts import find_concepts
    from peerwell.mentions.cohorts import (
        before_and_after,
        build_cohort,
        cohort_summary,
        named_together,
        read_cohort,
    )
    from peerwell.mentions.detection import detect_mentions
    from peerwell.mentions.report.samples import sample_mentions
    from peerwell.mentions.report.scans import mention_report
    from peerwell.mentions.scan import read_scan, scan_files
    from peerwell.research.carry_over.study import evaluate_mentions
    from peerwell.safety.screens import screen
    from peerwell.studies.rerunning import rerun
    from peerwell.studies.training import train_mentions
    from peerwell.text.technicality import technicality

__all__ = [
    "Community",
    "PeerwellError",
    "before_and_after",
    "build_cohort",
    "cohort_summary",
    "detect_mentions",
    "evaluate_mentions",
    "factors",
    "find_concepts",
    "hazards",
    "links",
    "mention_report",
    "named_together",
    "read_cohort",
    "read_scan",
    "rerun",
    "sample_mentions",
    "scan_files",
    "screen",
    "technicality",
    "topics",
    "train_mentions",
]

# Loaded on first use, so that the command line starts without the numerical libraries.
_HOMES = {
    "Community": "community",
    "before_and_after": "mentions.cohorts",
    "build_cohort": "mentions.cohorts",
    "cohort_summary": "mentions.cohorts",
    "detect_mentions": "mentions.detection",
    "evaluate_mentions": "research.carry_over.study",
    "find_concepts": "concepts",
    "mention_report": "mentions.report.scans",
    "named_together": "mentions.cohorts",
    "read_cohort": "mentions.cohorts",
    "read_scan": "mentions.scan",
    "rerun": "studies.rerunning",
    "sample_mentions": "mentions.report.samples",
    "scan_files": "mentions.scan",
    "screen": "safety.screens",
    "technicality": "text.technicality",
    "train_mentions": "studies.training",
}


def __getattr__(name: str) -> object:
    if name in __all__ and name not in _HOMES:  # a family of models
        return import_module(f"peerwell.{name}")
    return exports(__name__, _HOMES)(name)


def __dir__() -> list[str]:
    """So that a notebook completes the names that are not loaded yet."""
    return __all__
