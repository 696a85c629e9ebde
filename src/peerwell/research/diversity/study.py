"""Runs each way of suggesting under several seeds, and compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from peerwell.errors import InputError
from peerwell.exhibits import Exhibited, Exhibits, Manifest, Table, intervals
from peerwell.records import Progress
from peerwell.research.diversity.outcomes import JUDGED_WEEKS, Outcome
from peerwell.research.diversity.policies import NONE, POLICIES, RANKER, SAFEGUARDS
from peerwell.research.diversity.simulation import Assumptions, Simulation
from peerwell.stats.metrics import Estimate, mean_estimate
from peerwell.store.database import Database
from peerwell.store.preferences import load_settings
from peerwell.store.provenance import workspace_manifest
from peerwell.vitality.events import load_events

MEASURES = {
    "living": "Living groups",
    "spread": "Equally busy groups",
    "overlap": "Overlap of the ten largest groups",
    "audiences": "Distinct audiences",
    "stayed": "Joins that led to another post",
    "steered": "Joins that a list brought about",
}
MOST_SEEDS = 1000


class Comparison(NamedTuple):
    policy: str
    beside: str | None  # None for the policy's own figures, or else what they are less
    figures: dict[str, Estimate]  # by measure


@dataclass(frozen=True, repr=False)
class DiversityStudy(Exhibited):
    levels: list[Comparison]
    changes: list[Comparison]  # paired by seed
    real: dict[str, float]  # what did happen, by measure
    notes: list[str]
    manifest: Manifest

    def exhibits(self) -> Exhibits:
        levels, changes = _frame(self.levels).drop("beside"), _frame(self.changes)
        real = pl.DataFrame({"measure": list(self.real), "value": list(self.real.values())})
        tables = {
            "outcomes": Table("Outcomes, with 95% intervals", levels),
            "changes": Table("Differences between policies, with 95% intervals", changes),
            "real": Table("What really happened", real),
        }
        figures = {
            name: intervals(
                MEASURES[name],
                levels.filter(measure=name),
                "policy",
                "value",
                axis=MEASURES[name],
                reference=self.real[name],
                note="The dashed line is what really happened.",
            )
            for name in ("living", "overlap", "audiences")
        }
        return Exhibits("What suggestions do to groups", tables, figures, self.notes, self.manifest)

    def __repr__(self) -> str:
        return repr(self.exhibits())


def study_workspace(
    database: Database,
    policies: Sequence[str],
    seeds: int,
    assumptions: Mapping[str, Any],
    progress: Progress,
) -> DiversityStudy:
    """With no `policies`, all of them. The control always runs."""
    known = asdict(Assumptions())
    if unknown := assumptions.keys() - known.keys():
        raise InputError(f"There is no assumption {min(unknown)!r}. Give: {', '.join(known)}.")
    assumed, settings = Assumptions(**assumptions), load_settings(database)
    chosen = _chosen([policies] if isinstance(policies, str) else policies)
    if not (isinstance(seeds, int) and 2 <= seeds <= MOST_SEEDS):
        raise InputError(f"seeds is a whole number from 2 to {MOST_SEEDS:,}, not {seeds}.")
    options = {"policies": chosen, "seeds": seeds, **asdict(assumed)}
    line = {"living_posts_per_week": settings.living_posts_per_week}
    manifest = workspace_manifest(database, "simulate_suggestions", options, fingerprints=line)
    simulation = Simulation(load_events(database).posts, settings, progress)
    runs = {policy: np.zeros((seeds, len(MEASURES))) for policy in chosen}
    for done, (seed, place) in enumerate(np.ndindex(seeds, len(chosen))):
        progress("Simulating", done, seeds * len(chosen))
        outcome, steered = simulation.run(chosen[place], assumed, seed)
        runs[chosen[place]][seed] = *outcome, steered
    pairs = [(policy, NONE) for policy in chosen if policy != NONE]
    if RANKER in runs:
        pairs += [(policy, RANKER) for policy in chosen if SAFEGUARDS.get(policy)]
    return DiversityStudy(
        [_comparison(policy, None, runs[policy]) for policy in chosen],
        [_comparison(policy, other, runs[policy] - runs[other]) for policy, other in pairs],
        dict(zip(Outcome._fields, map(float, simulation.real), strict=True)),
        _notes(simulation, chosen, seeds, assumed, settings.living_posts_per_week),
        manifest,
    )


def _chosen(policies: Sequence[str]) -> list[str]:
    if unknown := [policy for policy in policies if policy not in POLICIES]:
        raise InputError(f"There is no policy {unknown[0]!r}. Choose from: {', '.join(POLICIES)}.")
    return [policy for policy in POLICIES if not policies or policy in (NONE, *policies)]


def _comparison(policy: str, beside: str | None, runs: np.ndarray) -> Comparison:
    return Comparison(policy, beside, dict(zip(MEASURES, map(mean_estimate, runs.T), strict=True)))


def _notes(
    simulation: Simulation, policies: list[str], seeds: int, assumed: Assumptions, line: float
) -> list[str]:
    notes = [
        f"The last {len(simulation.turns):,} posts, over {simulation.weeks:.0f} weeks in "
        f"{simulation.groups:,} groups, were drawn again {seeds} times for each policy. A living "
        f"group has {line:g} posts a week over the last {JUDGED_WEEKS}.",
        f"Assumed: lists of {assumed.length} groups, which are joined {assumed.pull:g} times as "
        f"fast as otherwise; {assumed.blind:.0%} of joins follow a list blindly; "
        f"{assumed.added:.0%} of a list's joins are extra.",
        "Intervals cover the simulation's luck alone. Its model of members is only as good as the "
        "match between `none` and what really happened.",
    ]
    if SAFEGUARDS.keys() & policies and not (simulation.ranker and simulation.ranker.wins):
        notes.append("No learned ranker beat the fixed weights here, so those rank the groups.")
    return notes


def _frame(comparisons: list[Comparison]) -> pl.DataFrame:
    names = dict.fromkeys(("policy", "beside", "measure"), pl.String)
    rows = [
        (it.policy, it.beside, measure, *it.figures[measure])
        for measure in MEASURES
        for it in comparisons
    ]
    return pl.DataFrame(
        rows, {**names, **dict.fromkeys(Estimate._fields, pl.Float64)}, orient="row"
    )
