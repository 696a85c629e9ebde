"""How many groups live at the end of a history, and how much they differ."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.stats import entropy

from peerwell.research.diversity.forum import Post
from peerwell.vitality.likeness import compare_groups

JUDGED_WEEKS = 13  # Crain counts living groups over three months


class Outcome(NamedTuple):
    living: float  # groups that average the line or more
    spread: float  # how many equally busy groups would share the posts as evenly
    overlap: float  # Jaccard's index of the ten largest groups' posters
    audiences: float  # how many groups with no poster in common would be as varied as the living
    stayed: float  # the share of joins after which the member posts there again


def measure(posts: Sequence[Post], start: int, line: float) -> Outcome:
    """Groups are judged on their last weeks. Joins count from the post numbered `start`."""
    since = posts[-1].day - 7 * JUDGED_WEEKS
    late = pl.DataFrame([post for post in posts if post.day > since], Post._fields, orient="row")
    counts = np.bincount(late["group"])
    living = np.flatnonzero(counts >= line * JUDGED_WEEKS)
    memberships = late.unique(["group", "member"]).sort("group", "member")
    several = memberships["group"].n_unique() > 1
    earlier = {post[1:] for post in posts[:start]}
    joins = Counter(post[1:] for post in posts[start:] if post[1:] not in earlier)
    return Outcome(
        living=len(living),
        spread=math.exp(entropy(counts)),
        overlap=compare_groups("", memberships).overlap if several else math.nan,
        audiences=_audiences(memberships.filter(pl.col("group").is_in(living.tolist()))),
        stayed=sum(count > 1 for count in joins.values()) / len(joins),
    )


def _audiences(memberships: pl.DataFrame) -> float:
    """exp(entropy) of the eigenvalues of the cosines between groups' memberships."""
    if memberships.is_empty():
        return 0.0
    rows, columns = (memberships[name].rank("dense").to_numpy() - 1 for name in ("group", "member"))
    matrix = np.zeros((rows.max() + 1, columns.max() + 1))
    matrix[rows, columns] = np.bincount(rows)[rows] ** -0.5
    return math.exp(entropy(np.linalg.eigvalsh(matrix @ matrix.T).clip(min=0)))
