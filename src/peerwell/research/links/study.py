"""What a study of link prediction is asked, and what it reports."""

from dataclasses import dataclass
from datetime import date

from peerwell.errors import InputError
from peerwell.research.links.classifiers import CLASSIFIERS
from peerwell.research.links.networks import NetworkStatistics
from peerwell.stats.metrics import Estimate

MOST_MEMBERS = 1500
MOST_TRAINING_WEEKS = 12

MERGED, STACKED = "merged", "stacked"


@dataclass(frozen=True)
class LinkStudy:
    weeks: int = 12  # how many are predicted
    training_weeks: int = 4
    classifiers: tuple[str, ...] = CLASSIFIERS
    ks: tuple[int, ...] = (10, 20)
    members: int = 300  # a week's pairs are drawn from this many of its busiest
    until: date | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.classifiers or set(self.classifiers) - set(CLASSIFIERS):
            raise InputError(f"Choose classifiers from {', '.join(CLASSIFIERS)}.")
        if min(self.weeks, min(self.ks, default=0)) < 1:
            raise InputError("Weeks and k must be at least 1.")
        if not 1 <= self.training_weeks <= MOST_TRAINING_WEEKS:
            raise InputError(f"Training weeks must be from 1 to {MOST_TRAINING_WEEKS}.")
        if not 3 <= self.members <= MOST_MEMBERS:
            raise InputError(f"Members must be from 3 to {MOST_MEMBERS:,}.")


@dataclass(frozen=True)
class Result:
    """By metric: means over the predicted weeks, or of their differences from `against`."""

    features: str
    classifier: str
    metrics: dict[str, Estimate]
    against: str | None = None


@dataclass(frozen=True)
class LinkReport:
    weeks: list[date]  # the Monday of each predicted week
    pairs: int
    new_ties: int
    networks: dict[str, NetworkStatistics]
    activity: dict[str, Estimate]
    channels: list[Result]  # single and merged networks, and stacked
    extras: list[Result]  # stacked, alone and with each further set of features
    differences: list[Result]
    notices: list[str]
