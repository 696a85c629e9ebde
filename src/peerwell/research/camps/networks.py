"""How far each network keeps the camps apart."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import chdtrc
from scipy.stats import rankdata

from peerwell.arrays import Floats, Mask
from peerwell.research.camps.cessation import comments_between
from peerwell.research.camps.pictures import Picture, picture
from peerwell.research.camps.statistics import Missing, attempt, require_both, shuffle_p, shuffled
from peerwell.research.camps.tags import tag_vectors

MOST_CHANNELS = 8
_NEAREST = 2, 10  # the fewest and most members to whom one is linked by tags
_BLOCK = 500


@dataclass(frozen=True)
class Mixing:
    """A tie is one member addressing another, however often."""

    ties: list[list[int]]  # from each camp, to each camp
    chi_square: float
    chi_square_p: float  # takes ties to be independent
    p_value: float  # of the same statistic, by shuffling members' labels


@dataclass(frozen=True)
class Vote:
    """How well a member's neighbours tell their camp."""

    auc: float
    chance: tuple[float, float]  # the middle 95% of AUCs with shuffled labels
    p_value: float


@dataclass(frozen=True)
class Network:
    members: int
    mixing: Mixing
    vote: Vote
    picture: Picture | Missing


def channel_networks(activity: pl.DataFrame) -> dict[str, Network | Missing]:
    """The busiest channels in which the camps' members address each other."""
    named = pl.col("channel").replace("", None)
    private = (named + " (private)").fill_null("private ties")
    ties = (
        comments_between(activity)
        .with_columns(channel=pl.when("public").then(named.fill_null("replies")).otherwise(private))
        .unique(["channel", "author", "partner"])
    )
    busiest = ties.group_by("channel").len().sort("len", "channel", descending=[True, False])
    return {
        channel: attempt(_channel_network, ties.filter(channel=channel))
        for channel in busiest["channel"][:MOST_CHANNELS]
    }


def _channel_network(ties: pl.DataFrame) -> Network:
    ends = (pl.concat([ties["author"], ties["partner"]]).rank("dense") - 1).to_numpy()
    first = np.zeros(ends.max() + 1, bool)
    first[ends] = pl.concat([ties["camp"], ties["partner_camp"]]).to_numpy() == 0
    require_both(first, "have a tie in this channel")
    links = csr_array((np.ones(len(ties)), tuple(ends.reshape(2, -1))), shape=(len(first),) * 2)
    return network(links, first)


def tag_network(uses: pl.DataFrame, channels: Iterable[Network | Missing]) -> Network:
    """Links each member to those with the likest tags, about as densely as the channels do."""
    vectors, first = tag_vectors(uses)
    degrees = [np.sum(c.mixing.ties) / c.members for c in channels if isinstance(c, Network)]
    nearest = min(int(np.clip(np.median(degrees or [0]), *_NEAREST)), len(first) // 4)
    random, sources, targets = np.random.default_rng(0), [], []
    for start in range(0, len(first), _BLOCK):
        cosines = (vectors[start : start + _BLOCK] @ vectors.T).toarray()
        rows = np.arange(len(cosines))
        cosines[rows, rows + start] = 0
        # Equal cosines are common, and must not be settled by the order of members' ids.
        jittered = cosines + 1e-9 * random.random(cosines.shape)
        best = np.argpartition(-jittered, nearest, axis=1)[:, :nearest]
        row, place = np.nonzero(np.take_along_axis(cosines, best, axis=1))
        sources += (row + start).tolist()
        targets += best[row, place].tolist()
    links = csr_array((np.ones(len(sources)), (sources, targets)), shape=(len(first),) * 2)
    linked = np.unique(np.array(sources + targets, int))
    require_both(first[linked], "share a tag with another member of the camps")
    return network(links[linked][:, linked], first[linked])


def network(links: csr_array, first: Mask) -> Network:
    """`links` is members by members, 1 where the row addresses the column."""
    labellings = shuffled(first)
    neighbours = ((links + links.T) > 0).astype(float)
    return Network(
        members=len(first),
        mixing=_mixing(links, labellings),
        vote=neighbour_vote(neighbours, labellings),
        picture=attempt(picture, neighbours, first),
    )


def _mixing(links: csr_array, labellings: Floats) -> Mixing:
    total, sent, received = links.sum(), links.sum(1) @ labellings, links.sum(0) @ labellings
    inside = (labellings * (links @ labellings)).sum(0)
    margins = sent * (total - sent) * received * (total - received)
    statistics = total * (inside * total - sent * received) ** 2 / np.maximum(margins, 1)
    own, out, back = int(inside[0]), int(sent[0] - inside[0]), int(received[0] - inside[0])
    return Mixing(
        ties=[[own, out], [back, int(total) - own - out - back]],
        chi_square=float(statistics[0]),
        chi_square_p=float(chdtrc(1, statistics[0])),
        p_value=shuffle_p(statistics),
    )


def neighbour_vote(neighbours: csr_array, labellings: Floats) -> Vote:
    """Neighbours in the first camp, less those expected from a member's degree.

    The thesis's plain difference of counts would reward a camp just for having more ties.
    """
    degrees, votes = neighbours.sum(1)[:, None], neighbours @ labellings
    scores = votes * degrees.sum() - degrees * votes.sum(0)  # whole numbers, so ties are exact
    size = labellings[:, 0].sum()
    wins = (rankdata(scores, axis=0) * labellings).sum(0) - size * (size + 1) / 2
    aucs = wins / (size * (len(labellings) - size))
    low, high = np.quantile(aucs[1:], [0.025, 0.975]).tolist()
    return Vote(float(aucs[0]), (low, high), shuffle_p(aucs))
