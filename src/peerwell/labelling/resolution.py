"""From an item's answers, in the order given, to one label: the four sets of Yin et al. (2015)."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from peerwell.errors import InputError
from peerwell.labelling.schemes import Scheme

RESOLUTIONS = ("gold", "conflict-as-positive", "conflict-as-negative", "tie-break")


class Verdict(NamedTuple):
    positive: bool
    option: str | None  # None if the winning side's answers name different options


def answers_wanted(scheme: Scheme, answers: Sequence[str]) -> int:
    """Two answers an item, and a third if those differ in class."""
    conflict = len({scheme.classes[answer] for answer in answers[:2]}) > 1
    return max(0, 2 + conflict - len(answers))


def check_resolution(resolution: str) -> None:
    if resolution not in RESOLUTIONS:
        raise InputError(f"There is no set {resolution!r}. Choose {', '.join(RESOLUTIONS)}.")


def resolve(scheme: Scheme, answers: Sequence[str], resolution: str) -> Verdict | None:
    """None if the item is not in that set. Answers beyond those wanted do not count."""
    check_resolution(resolution)
    if len(answers) < 2:
        return None
    classes = scheme.classes
    first, second = (classes[answer] for answer in answers[:2])
    if first == second:
        return _verdict(first == scheme.positive, answers[:2])
    if resolution == "gold":
        return None
    if resolution == "tie-break":
        if len(answers) < 3 or (third := classes[answers[2]]) not in (first, second):
            return None
        return _verdict(third == scheme.positive, [a for a in answers[:3] if classes[a] == third])
    # With three or more classes, neither side of a conflict need be the positive one.
    positive = resolution == "conflict-as-positive" and scheme.positive in (first, second)
    side = [answer for answer in answers[:2] if (classes[answer] == scheme.positive) == positive]
    return _verdict(positive, side)


def _verdict(positive: bool, winners: Sequence[str]) -> Verdict:
    option, votes = Counter(winners).most_common(1)[0]
    return Verdict(positive, option if 2 * votes > len(winners) else None)
