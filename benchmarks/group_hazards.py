"""The event-history model at the size of the thesis's study, and its fit beside lifelines'."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
from lifelines import CoxTimeVaryingFitter

from benchmarks.measure import peak_gigabytes, timed
from peerwell.hazards import Panel, detrend, fit_hazards, select_features
from peerwell.store.database import WEEK
from peerwell.vitality.events import Events, build_events
from peerwell.vitality.features import FEATURES, group_features
from peerwell.vitality.model import fit_group_model

GROUPS, WEEKS, POSTERS, READERS, POSTS = 569, 251, 21_000, 2000, 53_500
START, STICKINESS = 1.2e9, 0.7  # seconds; the share of posts in a member's home group


def community() -> Events:
    """Groups and members of very unequal activity. Events are posts and the joins they imply."""
    random = np.random.default_rng(0)
    pull, zeal = random.lognormal(0, 1.3, GROUPS), random.lognormal(0, 1.3, POSTERS)
    arrivals = random.uniform(0, WEEKS, POSTERS)
    homes = random.choice(GROUPS, POSTERS, p=pull / pull.sum())
    homes[:GROUPS], arrivals[:GROUPS] = np.arange(GROUPS), 0  # every group exists from the start
    member = np.r_[:POSTERS, random.choice(POSTERS, POSTS - POSTERS, p=zeal / zeal.sum())]
    later = np.arange(POSTS) >= POSTERS
    week = arrivals[member] + later * random.beta(0.5, 2, POSTS) * (WEEKS - arrivals[member])
    strays = later & (random.uniform(size=POSTS) > STICKINESS)
    group = np.where(strays, random.choice(homes, POSTS), homes[member])
    posts = pl.DataFrame({"group": group, "member": member, "thread": np.arange(POSTS)})
    # Unsigned posts, and members who never post, have no known tenure.
    signed = ~later | (random.uniform(size=POSTS) > 0.05)
    posts = posts.cast(pl.String).with_columns(
        member=pl.when(pl.Series(signed)).then("member"),
        at=START + WEEK * week,
        opens=random.uniform(size=POSTS) < 0.2,
    )
    listed = START + WEEK * random.uniform(4, WEEKS - 1, READERS)
    readers = {"group": random.choice(homes, READERS), "member": POSTERS + np.arange(READERS)}
    memberships = pl.DataFrame(readers).cast(pl.String)
    return build_events(
        posts, memberships=memberships.with_columns(earliest=listed - 4 * WEEK, latest=listed)
    )


def study(events: Events) -> None:
    """Every feature, and a fit at full rank for each event type."""
    features = group_features(events)
    step, place = np.indices(features.values[:-1].shape[:2]).reshape(2, -1)
    row, week = features.rows[place], features.weeks[step]
    names = [feature.name for feature in FEATURES]
    panel = detrend(Panel(features.values[step, place], np.zeros(len(row)), row, week, names))
    fits = [
        fit_hazards(replace(panel, counts=events.counts(kind)[row, week]))
        for kind in ("joins", "discussions", "posts")
    ]
    select_features(fits, 10)
    print(f"{len(row):,} rows; {len(fits[0].names)} of {len(names)} features vary")


def compare(groups: int, periods: int, width: int, tied: int) -> None:
    """lifelines takes at most one event a row, and breaks ties by Efron's rule, not Breslow's."""
    random = np.random.default_rng(0)
    features = random.normal(size=(groups, periods, width))
    draws = features @ np.linspace(-0.2, 0.2, width) + random.gumbel(size=(groups, periods))
    counts = (draws >= np.sort(draws, axis=0)[-tied]).ravel()
    features, names = features.reshape(-1, width), [f"x{i}" for i in range(width)]
    group, period = np.indices((groups, periods)).reshape(2, -1)
    frame = pd.DataFrame(features, columns=names)
    frame = frame.assign(group=group, start=period, stop=period + 1, event=counts)
    fits, peer = [], CoxTimeVaryingFitter()
    print(f"{groups} groups x {periods} periods, {width} features, events in each period: {tied}")
    ours = timed(
        "Peerwell, with the jackknife",
        lambda: fits.append(fit_hazards(Panel(features, counts, group, period, names))),
    )
    theirs = timed("peer: lifelines", lambda: peer.fit(frame, "event", id_col="group"))
    gap = np.abs(fits[0].coefficients - peer.params_[names].to_numpy()).max()
    print(f"{theirs / ours:.1f} times faster (target: 10); largest difference {gap:.1e}")
    if gap > (0.01 if tied > 1 else 1e-6):
        sys.exit("The coefficients differ from lifelines'.")


def main() -> None:
    events = community()
    size = len(events.posts) + len(events.joins)
    print(f"{len(events.groups)} groups, {len(events.weeks)} weeks, {size:,} posts and joins")
    timed("Features and three fits (target: 20 s)", lambda: study(events))
    timed("The manager's model, with features", lambda: fit_group_model(events))
    print(f"Peak memory {peak_gigabytes():.1f} GB")
    compare(GROUPS, WEEKS, len(FEATURES), tied=10)
    compare(GROUPS, WEEKS, 14, tied=1)
    compare(GROUPS // 7, WEEKS * 7, 14, tied=1)  # as many rows, in days


if __name__ == "__main__":
    main()
