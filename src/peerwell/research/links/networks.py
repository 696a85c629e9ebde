"""Undirected networks of who replied or wrote to whom: one for each channel, and their union."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Ints
from peerwell.recommend.history import NOBODY, History

MOST_CHANNELS = 8


class Ties(NamedTuple):
    """A row for each post that ties two members."""

    author: Ints
    partner: Ints
    channel: Ints
    size: int  # members are numbered below this

    def network(self, channel: int | None = None) -> csr_array:
        """A symmetric matrix of ones. With no channel, the union of them all."""
        rows = slice(None) if channel is None else self.channel == channel
        ends = np.stack([self.author[rows], self.partner[rows]])
        cells = (ends.ravel(), ends[::-1].ravel())
        return csr_array((np.ones(ends.size), cells), shape=(self.size, self.size)).sign()

    def busiest_members(self, most: int) -> Ints:
        return _commonest(np.concatenate([self.author, self.partner]), most)

    def busiest_channels(self) -> Ints:
        return _commonest(self.channel, MOST_CHANNELS)


def ties_among(history: History, posts: Ints) -> Ties:
    columns = history.posts
    tying = posts[columns.partner[posts] != NOBODY]
    return Ties(
        columns.author[tying], columns.partner[tying], columns.channel[tying], len(history.members)
    )


def channel_name(history: History, channel: int) -> str:
    """Posts that name no channel make one of their own."""
    return "" if channel == NOBODY else history.channels.ids[channel]


def _commonest(values: Ints, most: int) -> Ints:
    distinct, counts = np.unique(values, return_counts=True)
    commonest: Ints = distinct[np.argsort(-counts, kind="stable")[:most]]
    return commonest


def degrees(network: csr_array) -> Ints:
    return np.asarray(np.diff(network.indptr))


def connected_part(network: csr_array) -> tuple[Ints, csr_array]:
    """The members who have a tie, and the network of them alone."""
    members = np.flatnonzero(degrees(network))
    return members, network[members][:, members]


@dataclass(frozen=True)
class NetworkStatistics:
    members: int
    ties: int
    mean_degree: float
    largest_degree: int
    degree_deviation: float
    clustering: float
    components: int
    assortativity: float  # not a number when all degrees are equal


def describe_network(network: csr_array) -> NetworkStatistics:
    """The paper's Table 1, for a network with at least one tie."""
    from scipy.sparse.csgraph import connected_components

    members, part = connected_part(network)
    degree = degrees(part).astype(float)
    closed = (part @ part).multiply(part).sum(axis=1)
    ends = degree[np.stack(part.nonzero())]
    return NetworkStatistics(
        members=len(members),
        ties=part.nnz // 2,
        mean_degree=float(degree.mean()),
        largest_degree=int(degree.max()),
        degree_deviation=float(degree.std()),
        clustering=float((closed / np.maximum(degree * (degree - 1), 1)).mean()),
        components=int(connected_components(part, directed=False)[0]),
        assortativity=float(np.corrcoef(ends)[0, 1]) if np.ptp(degree) else np.nan,
    )
