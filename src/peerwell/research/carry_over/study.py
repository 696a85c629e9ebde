"""Runs all the experiments that some labels allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from peerwell.errors import InputError
from peerwell.exhibits import Exhibited, Exhibits, Manifest
from peerwell.files import Location
from peerwell.frames import Frame
from peerwell.labelling.facade import Labelling
from peerwell.labelling.resolution import check_resolution
from peerwell.mentions.training import FEWEST_LABELS, Recipe
from peerwell.records import Progress, no_progress
from peerwell.research.carry_over import showing
from peerwell.research.carry_over.conflicts import Conflicts, evaluate_conflicts
from peerwell.research.carry_over.designs import Evaluation, evaluate_designs
from peerwell.research.carry_over.labels import (
    AS_NEGATIVE,
    GOLD,
    TIE_BREAK,
    LabelSets,
    project_sets,
    table_sets,
)
from peerwell.research.carry_over.mixtures import Mixtures, choose_teachers, evaluate_mixtures
from peerwell.research.carry_over.pool import sample_pool
from peerwell.sources.options import ReadOptions


class Workspace(Protocol):
    @property
    def labelling(self) -> Labelling: ...


@dataclass(frozen=True, repr=False)
class CarryOver(Evaluation, Exhibited):
    mixtures: Mixtures | None
    conflicts: Conflicts | None
    notes: list[str]  # what was left out, and why
    manifest: Manifest

    def exhibits(self) -> Exhibits:
        parts = [showing.designs(self)]
        parts += [showing.mixtures(self.mixtures)] if self.mixtures else []
        parts += [showing.conflicts(self.conflicts)] if self.conflicts else []
        return Exhibits(
            f"Does the {self.recipe} recipe carry over? {self.splits} splits",
            {name: table for tables, _ in parts for name, table in tables.items()},
            {name: figure for _, figures in parts for name, figure in figures.items()},
            self.notes,
            self.manifest,
        )

    def __repr__(self) -> str:
        return repr(self.exhibits())


def evaluate_mentions(
    labels: Location | Frame | Workspace,
    *,
    project: str | None = None,
    answers: Sequence[str] = (),
    resolution: str = TIE_BREAK,
    learn_from: Sequence[str] = (),
    recipe: str = "fast",
    classifier: str | None = None,
    splits: int = 30,
    per_issue: int = 1000,
    seed: int = 0,
    progress: Progress = no_progress,
    **options: Any,
) -> CarryOver:
    """How a detector that is trained afresh does on other issues, and on disputed posts.

    `labels` is a table, or a Community with the name of its `project`. `answers` names a table's
    columns if it has one for each labeller, and `options` say how to read it.
    """
    chosen, reading = Recipe(recipe, classifier), ReadOptions.named(options)
    check_resolution(resolution)
    for name, value, least in (
        ("splits", splits, 3),
        ("per_issue", per_issue, 20),
        ("seed", seed, 0),
    ):
        if not isinstance(value, int) or value < least:
            raise InputError(f"{name} is a whole number from {least}, not {value!r}.")
    sets = _read(labels, project, answers, reading)
    rng = np.random.default_rng(seed)
    pool = sample_pool(sets, chosen, per_issue, rng)
    teachers = choose_teachers(pool, learn_from)
    designs = evaluate_designs(pool, resolution, splits, rng, progress)
    mixtures = evaluate_mixtures(pool, teachers, splits, rng, progress)
    conflicts = evaluate_conflicts(pool, teachers, splits, rng, progress)
    given = {"project": project, "answers": answers, "resolution": resolution}
    given |= {"learn_from": learn_from, "recipe": recipe, "classifier": classifier}
    counts = {"splits": splits, "per_issue": per_issue, "seed": seed}
    source = {name: corpus.examples for name, corpus in sets.items()} if project else labels
    return CarryOver(
        **vars(designs),
        mixtures=mixtures,
        conflicts=conflicts,
        notes=list(_notes(sets, designs, mixtures, conflicts)),
        manifest=Manifest.of("evaluate_mentions", {"labels": source}, given | counts | options),
    )


def _read(labels: Any, project: str | None, answers: Sequence[str], how: ReadOptions) -> LabelSets:
    if isinstance(getattr(labels, "labelling", None), Labelling) != bool(project):
        raise InputError("Give either a table of labels, or a Community and its project's name.")
    if project and answers:
        raise InputError("A project has its own answers. Name columns only for a table.")
    return project_sets(labels.labelling, project) if project else table_sets(labels, answers, how)


def _notes(
    sets: LabelSets, designs: Evaluation, mixtures: Mixtures | None, conflicts: Conflicts | None
) -> Iterator[str]:
    whole = sets[AS_NEGATIVE]
    if whole.copies or whole.unlabelled:
        yield f"Left out {whole.copies:,} repeated and {whole.unlabelled:,} unlabelled posts."
    if whole.withheld:
        yield f"Rows left out as not public: {whole.withheld:,}."
    if not all(example.at_random for example in whole.examples):
        yield "Some posts were picked for a model's doubt, so they are harder than most."
    if designs.left_out:
        yield f"Too few labels to test alone: {', '.join(designs.left_out)}."
    if not mixtures:
        yield (
            "No test of mixtures: it needs two issues to learn from, and "
            f"{FEWEST_LABELS} agreed posts of each kind among the others."
        )
    if not conflicts and len(sets[GOLD].examples) == len(whole.examples):
        yield "No test of conflicts: no post has two answers that differ."
    elif not conflicts:
        yield (
            f"No test of conflicts: it needs one among the tested posts, and {FEWEST_LABELS} "
            "agreed posts of each kind, both to learn from and to test on."
        )
