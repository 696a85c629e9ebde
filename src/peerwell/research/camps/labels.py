"""From raters' answers to one class for each member or post, with prevalence and agreement."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from peerwell.errors import InputError
from peerwell.hazards import NotEstimable
from peerwell.research.camps.tables import Rating
from peerwell.stats.agreement import FEWEST_ITEMS, fleiss_kappa
from peerwell.stats.metrics import Estimate, share_estimate
from peerwell.stats.small_counts import FEWEST

NEUTRAL = 2  # the camps are classes 0 and 1
NEUTRAL_WORDS = ("neutral", "neither", "none", "other", "others", "unrelated")


@dataclass(frozen=True)
class Labels:
    unit: str  # member or post
    camps: tuple[str, str]
    answers: dict[str, list[int]]  # each item's classes, one from each rater
    least_answers: int = 1
    hand_picked: Collection[str] = ()  # items that would skew a rate

    def settled(self) -> dict[str, int]:
        """The items for which one class has more answers than any other."""
        winners = {
            item: leader(given)
            for item, given in self.answers.items()
            if len(given) >= self.least_answers
        }
        return {item: class_ for item, class_ in winners.items() if class_ is not None}


@dataclass(frozen=True)
class ClassShare:
    name: str
    count: int
    share: Estimate


@dataclass(frozen=True)
class RaterAgreement:
    items: int
    raters: int  # answers used for each item
    kappa: Estimate


def leader(classes: Iterable[int]) -> int | None:
    (first, most), *rest = Counter(classes).most_common(2)
    return None if rest and rest[0][1] == most else first


def folded(label: str) -> str:
    return " ".join(label.casefold().split())


def sides(labels: Iterable[str]) -> list[str]:
    """The distinct labels that are not words for neutral."""
    return sorted({folded(label) for label in labels}.difference(NEUTRAL_WORDS))


def gather(unit: str, ratings: Sequence[Rating], camps: Sequence[str]) -> Labels:
    """If `camps` names two labels, all others are neutral. A rater's later answer counts."""
    if unit not in ("member", "post"):
        raise InputError(f"Labels are for a member or a post, not {unit!r}.")
    names = _camp_names({folded(rating.label) for rating in ratings}, camps)
    answers: dict[str, dict[str, int]] = defaultdict(dict)
    for item, rater, label in ratings:
        class_ = names.index(folded(label)) if folded(label) in names else NEUTRAL
        if not rater and answers[item].get(rater, class_) != class_:
            raise InputError(
                f"The {unit} {item[:40]!r} has two different labels. Keep one, or name the raters."
            )
        answers[item][folded(rater)] = class_
    return Labels(unit, names, {item: list(given.values()) for item, given in answers.items()})


def _camp_names(used: set[str], camps: Sequence[str]) -> tuple[str, str]:
    names = list(dict.fromkeys(map(folded, camps))) or sides(used)
    if len(names) != 2 or not used.issuperset(names):
        listed = ", ".join(repr(label[:30]) for label in sorted(used)[:10]) or "none"
        raise InputError(
            f"Two camps are needed, and the labels in use are: {listed}. "
            "Name two of them, as in --camp A --camp B; the rest then count as neutral."
        )
    return names[0], names[1]


def prevalence(labels: Labels, classes: dict[str, int]) -> list[ClassShare]:
    """Wilson intervals. Under five neutral items are left out, or the shares would reveal them."""
    counts = Counter(class_ for item, class_ in classes.items() if item not in labels.hand_picked)
    if min(counts[0], counts[1]) < FEWEST:
        raise NotEstimable(f"Fewer than {FEWEST} items of a camp were drawn at random.")
    if counts[NEUTRAL] < FEWEST:
        del counts[NEUTRAL]
    total, shares = counts.total(), []
    for class_, count in sorted(counts.items()):
        share = share_estimate(count / total, total)
        shares.append(ClassShare((*labels.camps, "neutral")[class_], count, share))
    return shares


def rater_agreement(labels: Labels) -> RaterAgreement:
    """Fleiss's kappa on as many answers as every item rated more than once has.

    Further answers are often sought for hard items alone, and would skew the figure.
    """
    rated = [given for given in labels.answers.values() if len(given) > 1]
    if len(rated) < FEWEST_ITEMS:
        raise NotEstimable(f"Agreement needs {FEWEST_ITEMS} items with two or more raters.")
    raters = min(map(len, rated))
    return RaterAgreement(len(rated), raters, fleiss_kappa([given[:raters] for given in rated]))
