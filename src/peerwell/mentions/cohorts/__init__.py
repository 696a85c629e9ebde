"""Follows the authors who disclosed something of themselves. See docs/guides/cohorts.md."""

from peerwell.mentions.cohorts.building import CohortOptions, build_cohort
from peerwell.mentions.cohorts.change import before_and_after
from peerwell.mentions.cohorts.stored import Cohort, read_cohort
from peerwell.mentions.cohorts.summary import cohort_summary
from peerwell.mentions.cohorts.together import named_together

__all__ = [
    "Cohort",
    "CohortOptions",
    "before_and_after",
    "build_cohort",
    "cohort_summary",
    "named_together",
    "read_cohort",
]
