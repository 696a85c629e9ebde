"""The pairs of members that might tie next, and whether they did."""

from dataclasses import dataclass

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.research.links.networks import Ties
from peerwell.research.links.similarity import neighbour_scores


@dataclass(frozen=True)
class Pairs:
    known: Ties
    members: Ints
    cells: tuple[Ints, Ints]  # each pair's two places in `members`
    tied: Mask  # afterwards, in any channel

    def neighbour_features(self, channel: int | None) -> Floats:
        """(pairs, 3)."""
        scores = neighbour_scores(self.known.network(channel), self.members, self.members)
        return scores.stacked()[self.cells]


def open_pairs(known: Ties, later: Ties, most_members: int) -> Pairs:
    """Among the busiest members of the known network, the pairs that it does not tie."""
    members = known.busiest_members(most_members)
    before, after = (ties.network()[members][:, members].toarray() for ties in (known, later))
    first, second = np.nonzero(np.triu(before == 0, 1))
    return Pairs(known, members, (first, second), after[first, second] > 0)


def teachable(tied: Mask) -> bool:
    return bool(tied.any() and not tied.all())
