"""Joins, new discussions and posts, by group and week."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from peerwell.arrays import Floats, Ints
from peerwell.store.activity import newest_post_time
from peerwell.store.database import WEEK, Database
from peerwell.vitality import queries

Kind = Literal["joins", "discussions", "posts"]
Tenure = Literal["young", "middle", "old", "unknown"]

TENURES: tuple[Tenure, ...] = ("young", "middle", "old", "unknown")
TENURE_WEEKS = {"young": (0.0, 4.0), "middle": (4.0, 40.0), "old": (40.0, np.inf)}

_SIGN_UPS = pl.Schema({"member": pl.String, "at": pl.Float64})
_MEMBERSHIPS = pl.Schema(
    {"group": pl.String, "member": pl.String, "earliest": pl.Float64, "latest": pl.Float64}
)


@dataclass(frozen=True, eq=False)
class Events:
    """Times are in seconds, and both frames are in order of time.

    `posts` has `group, member, thread, at, opens, withheld, tenure_weeks`, and a row for each group
    of a post. `member` and `tenure_weeks` are null for a post by nobody in particular.
    `joins` has `group, member, earliest, at, tenure_weeks`. A join fell between `earliest` and
    `at`, and became known at `at`, which is also when its tenure is measured.
    """

    posts: pl.DataFrame
    joins: pl.DataFrame
    groups: tuple[str, ...]  # those with a public post, sorted
    weeks: Floats  # start times; a week includes its end, and not its start
    end: float  # of the last week: the time of the newest public post

    @cached_property
    def first_week(self) -> Ints:
        """For each group, the week of its first post."""
        first = np.full(len(self.groups), len(self.weeks))
        np.minimum.at(first, *self.post_cells)
        return first

    @cached_property
    def has_threads(self) -> bool:
        """False if no post replies to another, so that every post counts as a discussion."""
        return not self.posts["opens"].all()

    @cached_property
    def post_cells(self) -> tuple[Ints, Ints]:
        """Each post's row and column in the counts."""
        return self._cells(self.posts)

    @cached_property
    def join_cells(self) -> tuple[Ints, Ints]:
        """Each join's row, and the week in which it became known, which may have no column."""
        return self._cells(self.joins)

    def week_of(self, at: Floats) -> Ints:
        return len(self.weeks) - 1 - np.floor((self.end - at) / WEEK).astype(np.int64)

    def counts(self, kind: Kind, tenure: Tenure | None = None, *, known: bool = False) -> Floats:
        """Groups x weeks. Posts include those that open a discussion.

        A join that is known only to an interval is spread over it, which draws on later events.
        To predict anything, ask for `known`: each join then counts when it became known.
        """
        frame = self.joins if kind == "joins" else self.posts
        row, week = self.join_cells if kind == "joins" else self.post_cells
        wanted = (pl.col("opens") if kind == "discussions" else pl.lit(True)) & _has(tenure)
        spread = kind == "joins" and not known
        if spread:
            wanted &= pl.col("earliest") == pl.col("at")
        kept = frame.with_columns(kept=wanted)["kept"].to_numpy()
        kept = kept & (week >= 0) & (week < len(self.weeks))
        shape = len(self.groups), len(self.weeks)
        cells = np.bincount(row[kept] * shape[1] + week[kept], minlength=shape[0] * shape[1])
        counts = cells.reshape(shape).astype(float)
        return counts + self._prorated_joins(tenure) if spread else counts

    def earlier_joins(self, tenure: Tenure | None = None) -> Ints:
        """For each group, the joins that were known before the first week."""
        row, week = self.join_cells
        kept = self.joins.with_columns(kept=_has(tenure))["kept"].to_numpy() & (week < 0)
        return np.bincount(row[kept], minlength=len(self.groups))

    def _cells(self, frame: pl.DataFrame) -> tuple[Ints, Ints]:
        rows = frame["group"].cast(pl.Enum(self.groups)).to_physical().cast(pl.Int64)
        return rows.to_numpy(), self.week_of(frame["at"].to_numpy())

    def _prorated_joins(self, tenure: Tenure | None) -> Floats:
        """Each part of an interval goes to its own week, and to the tenure at that time."""
        width = len(self.weeks)
        begins, ends = (
            width - (self.end - self.joins[name].to_numpy()) / WEEK for name in ("earliest", "at")
        )
        length, signed_up = ends - begins, ends - self.joins["tenure_weeks"].to_numpy()
        if tenure == "unknown":
            ends = np.where(np.isnan(signed_up), ends, begins)
        elif tenure:
            least, most = TENURE_WEEKS[tenure]
            begins = np.maximum(begins, signed_up + (least or -np.inf))
            ends = np.minimum(ends, signed_up + most)
        kept = ends > begins
        # The rate steps up where an interval begins, and down where it ends.
        steps, rows = np.zeros((len(self.groups), width + 2)), self.join_cells[0][kept]
        for edge, sign in (begins, 1), (ends, -1):
            part, week = np.modf(np.clip(edge[kept], 0, width))
            np.add.at(steps, (rows, week.astype(int)), sign * (1 - part) / length[kept])
            np.add.at(steps, (rows, week.astype(int) + 1), sign * part / length[kept])
        shares = steps.cumsum(axis=1)[:, :width]
        return np.where(shares > 1e-8, shares, 0.0)  # the sum carries rounding


def load_events(database: Database) -> Events:
    """A workspace's public events. Posts dated in the future are left out."""
    with database.reading():
        present = newest_post_time(database).timestamp() + 1e-3
        posts = queries.public_posts(database).filter(pl.col("at") <= present)
        sign_ups, memberships = queries.sign_ups(database), queries.memberships(database)
        doubted = queries.maybe_old_hands(database)
    return build_events(posts, sign_ups, memberships, doubted)


def build_events(
    posts: pl.DataFrame,
    sign_ups: pl.DataFrame | None = None,
    memberships: pl.DataFrame | None = None,
    maybe_old_hands: Sequence[str] = (),
) -> Events:
    """Events from frames with the columns that `queries` gives."""
    sign_ups = _SIGN_UPS.to_frame() if sign_ups is None else sign_ups
    memberships = _MEMBERSHIPS.to_frame() if memberships is None else memberships
    posts = posts.with_columns(
        pl.col("at").cast(pl.Float64), withheld=pl.any_horizontal("^withheld$", False)
    )
    arrivals = _arrivals(posts, sign_ups, memberships)
    arrivals = arrivals.with_columns(doubted=pl.col("member").is_in(list(maybe_old_hands)))
    end = float(posts["at"].to_numpy().max(initial=0))
    posts = posts.drop_nulls("group")
    weeks = int((end - posts["at"].to_numpy().min()) // WEEK) + 1 if len(posts) else 0
    joins = _joins(posts, sign_ups, memberships).filter(pl.col("earliest") <= end)
    return Events(
        _with_tenure(posts, arrivals).sort("at", ~pl.col("opens"), maintain_order=True),
        _with_tenure(joins, arrivals).sort("at", "group", "member"),
        tuple(posts["group"].unique().sort()),
        end - WEEK * np.arange(weeks, 0, -1),
        end,
    )


def _has(tenure: Tenure | None) -> pl.Expr:
    weeks = pl.col("tenure_weeks")
    if tenure is None:
        return pl.lit(True)
    if tenure == "unknown":
        return weeks.is_null()
    return weeks.is_between(*TENURE_WEEKS[tenure], closed="left").fill_null(False)


def _arrivals(
    posts: pl.DataFrame, sign_ups: pl.DataFrame, memberships: pl.DataFrame
) -> pl.DataFrame:
    """The first dated sign of each member: a sign-up, a public post or a join."""
    dated = memberships.filter(pl.col("earliest") == pl.col("latest")).rename({"latest": "at"})
    signs = pl.concat(frame.select("member", "at") for frame in (posts, sign_ups, dated))
    return signs.group_by("member").agg(arrived=pl.min("at"))


def _with_tenure(events: pl.DataFrame, arrivals: pl.DataFrame) -> pl.DataFrame:
    """Whoever may be an old hand has no tenure until they have been seen too long to be new."""
    weeks = (pl.col("at") - pl.col("arrived")) / WEEK
    known = weeks >= pl.when("doubted").then(TENURE_WEEKS["young"][1]).otherwise(0)
    joined = events.join(arrivals, on="member", how="left", maintain_order="left")
    return joined.with_columns(tenure_weeks=pl.when(known).then(weeks)).drop("arrived", "doubted")


def _joins(posts: pl.DataFrame, sign_ups: pl.DataFrame, memberships: pl.DataFrame) -> pl.DataFrame:
    """A first post in a group stands for the join, or ends the interval of a listed one."""
    first_posts = posts.drop_nulls("member").group_by("group", "member").agg(posted=pl.min("at"))
    opened = posts.group_by("group").agg(opened=pl.min("at"))
    at = pl.min_horizontal("posted", "latest")
    possible = pl.coalesce("earliest", pl.max_horizontal("opened", "signed_up"))
    earliest = pl.when(pl.col("latest").is_not_null()).then(possible)
    return (
        first_posts.join(memberships, on=["group", "member"], how="full", coalesce=True)
        .join(opened, on="group")
        .join(sign_ups.rename({"at": "signed_up"}), on="member", how="left")
        .select("group", "member", earliest=pl.min_horizontal(earliest, at), at=at)
    )
