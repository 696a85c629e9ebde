"""Counts of public posts between members, threads, groups and forums (the posts' channels)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Ints, Mask
from peerwell.recommend.history import NOBODY
from peerwell.recommend.moment import Posts

Relation = tuple[str, str]
Counts = dict[Relation, csr_array]

MEMBER_THREAD, MEMBER_GROUP = ("member", "thread"), ("member", "group")
THREAD_GROUP = ("thread", "group")
RELATIONS = (MEMBER_THREAD, ("member", "forum"), MEMBER_GROUP, ("thread", "forum"), THREAD_GROUP)


@dataclass(frozen=True)
class Activity:
    """Posts, oldest first. A filing puts one post in one group."""

    of_post: dict[str, Ints]  # its member, thread and forum, any of which may be NOBODY
    filed_post: Ints
    filed_group: Ints

    @staticmethod
    def of(posts: Posts) -> "Activity":
        public = posts.public
        ids = {"member": public.author, "thread": public.thread, "forum": public.channel}
        return Activity(ids, public.filed[0], public.groups)

    def __len__(self) -> int:
        return len(self.of_post["thread"])

    def sizes(self) -> dict[str, int]:
        ids = self.of_post | {"group": self.filed_group}
        return {kind: int(numbers.max(initial=NOBODY)) + 1 for kind, numbers in ids.items()}

    def pairs(self, relation: Relation) -> tuple[Ints, Ints]:
        """Both ends, for each post or, in a relation with groups, for each filing."""
        left, right = relation
        if right == "group":
            return self.of_post[left][self.filed_post], self.filed_group
        return self.of_post[left], self.of_post[right]

    def count(self, relation: Relation, sizes: dict[str, int]) -> csr_array:
        """Posts for each pair. Ends that are NOBODY or beyond `sizes` are left out."""
        left, right = self.pairs(relation)
        shape = sizes[relation[0]], sizes[relation[1]]
        known = (left != NOBODY) & (right != NOBODY) & (left < shape[0]) & (right < shape[1])
        return csr_array((np.ones(known.sum()), (left[known], right[known])), shape=shape)

    def relations(self, sizes: dict[str, int]) -> Counts:
        """Those that the data has. With only one group or forum, there is nothing to learn."""
        counts = {relation: self.count(relation, sizes) for relation in RELATIONS}
        if degrees(counts[MEMBER_THREAD], 1).max(initial=0) < 2:
            # Threads that join nobody only repeat the members' own relations.
            counts = {name: table for name, table in counts.items() if "thread" not in name}
        return {name: table for name, table in counts.items() if len(np.unique(table.indices)) > 1}

    def keep_posts(self, kept: Mask) -> "Activity":
        filed = self.keep_filings(kept[self.filed_post])
        ids = {kind: numbers[kept] for kind, numbers in self.of_post.items()}
        return Activity(ids, (np.cumsum(kept) - 1)[filed.filed_post], filed.filed_group)

    def keep_filings(self, kept: Mask) -> "Activity":
        return replace(self, filed_post=self.filed_post[kept], filed_group=self.filed_group[kept])


def degrees(table: csr_array, side: int) -> Ints:
    """How many partners each row (side 0) or column (side 1) has."""
    return np.bincount(table.indices, minlength=table.shape[1]) if side else np.diff(table.indptr)
