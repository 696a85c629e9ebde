"""Peerwell: answers, suggestions, safety and research for online health communities."""

from importlib import import_module
from typing import TYPE_CHECKING

from peerwell.errors import PeerwellError

if TYPE_CHECKING:
    from peerwell.calls.mentions import detect_mentions
    from peerwell.community import Community
    from peerwell.concepts import find_concepts
    from peerwell.mentions.report.samples import sample_mentions
    from peerwell.mentions.report.scans import mention_report
    from peerwell.research.carry_over.study import evaluate_mentions
    from peerwell.safety.screens import screen
    from peerwell.studies.rerunning import rerun
    from peerwell.studies.training import train_mentions
    from peerwell.text.technicality import technicality

__all__ = [
    "Community",
    "PeerwellError",
    "detect_mentions",
    "evaluate_mentions",
    "find_concepts",
    "mention_report",
    "rerun",
    "sample_mentions",
    "screen",
    "technicality",
    "train_mentions",
]

# Loaded on first use, so that the command line starts without the numerical libraries.
_HOMES = {
    "Community": "peerwell.community",
    "detect_mentions": "peerwell.calls.mentions",
    "evaluate_mentions": "peerwell.research.carry_over.study",
    "find_concepts": "peerwell.concepts",
    "mention_report": "peerwell.mentions.report.scans",
    "sample_mentions": "peerwell.mentions.report.samples",
    "rerun": "peerwell.studies.rerunning",
    "screen": "peerwell.safety.screens",
    "technicality": "peerwell.text.technicality",
    "train_mentions": "peerwell.studies.training",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'peerwell' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
