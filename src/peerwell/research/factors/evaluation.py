"""The thesis's five tasks, by model and encoding, on a community's own history."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np

from peerwell.arrays import Floats, Ints, Mask
from peerwell.errors import InputError
from peerwell.recommend.history import History
from peerwell.recommend.history.subjects import Subjects
from peerwell.recommend.moment import Moment
from peerwell.records import Progress, no_progress
from peerwell.research.factors.config import ENCODINGS, FACTOR_METHODS, FactorConfig
from peerwell.research.factors.encodings import Encoder
from peerwell.research.factors.model import experts, fit_factors, mix
from peerwell.research.factors.relations import (
    MEMBER_GROUP,
    MEMBER_THREAD,
    THREAD_GROUP,
    Activity,
    Counts,
    Relation,
    degrees,
)
from peerwell.research.factors.splits import SPLITS, Split, split_activity
from peerwell.research.factors.trials import Trial, symmetric
from peerwell.stats.metrics import Estimate, mean_estimate

# Each task's relation, and the sides of it that are ranked.
TASKS = {
    "groups": (MEMBER_GROUP, (1,)),
    "member-group": (MEMBER_GROUP, (0, 1)),
    "threads": (MEMBER_THREAD, (1,)),
    "members": (MEMBER_THREAD, (0,)),
    "linkage": (THREAD_GROUP, (0, 1)),
}
_NEEDS = {
    MEMBER_GROUP: "members' public posts in two or more groups",
    MEMBER_THREAD: "public threads in which members reply to each other",
    THREAD_GROUP: "public threads with replies, in two or more groups",
}
_FEWEST_PAIRS = 10
# The weights of zeros and the penalties to try. Each encoding's loss has its own scale.
_GRIDS = {
    "N": ((0.1, 0.3), (2.0, 4.0, 8.0)),
    "B": ((0.1, 0.3), (2.0, 4.0, 8.0)),
    "T": ((0.1, 0.3), (8.0, 16.0, 32.0)),
    "L": ((0.01, 0.1), (0.02, 0.5, 2.0)),
}

Tables = dict[Relation, Floats]


@dataclass(frozen=True)
class Row:
    model: str
    encoding: str  # empty for a baseline
    mr30: dict[str, Estimate]  # by task
    tie_share: dict[str, float]
    rmse: dict[str, Estimate]  # by relation


@dataclass(frozen=True)
class SplitReport:
    split: str
    tuned: dict[str, dict[str, float]]  # by encoding: zero_weight and penalty
    test_pairs: dict[str, int]
    missing: list[str]  # what could not be measured, and why
    rows: list[Row]


def evaluate_factors(
    history: History,
    models: Sequence[str] = FACTOR_METHODS,
    encodings: Sequence[str] = ENCODINGS,
    splits: Sequence[str] = SPLITS,
    rank: int = 10,
    progress: Progress = no_progress,
) -> list[SplitReport]:
    configs = [FactorConfig(model, code, rank) for code, model in product(encodings, models)]
    configs = [config for config in configs if config.can_be_fitted]
    if not configs:
        raise InputError("Bayesian models cannot use encoding L. Add another model or encoding.")
    if unknown := set(splits) - set(SPLITS):
        raise InputError(f"{min(unknown)!r} is not one of {', '.join(SPLITS)}.")
    activity = Activity.of(Moment(history, len(history), 0.0).latest(len(history)))
    return [_report(activity, history.subjects, how, configs, progress) for how in splits]


def _report(
    activity: Activity,
    subjects: Subjects,
    how: str,
    configs: list[FactorConfig],
    progress: Progress,
) -> SplitReport:
    random, sizes = np.random.default_rng(0), activity.sizes()
    linked, split = activity.relations(sizes), split_activity(activity, sizes, how, random)
    test = _Bench(split, linked, sizes, subjects, random)
    inner = split_activity(split.training, sizes, how, random)
    validation = _Bench(inner, linked, sizes, subjects, random)
    rows, tuned = list(test.baselines()), {}
    for done, config in enumerate(configs if test.trials else []):
        progress(f"Fitting on the {how} split", done, len(configs))
        if config.encoding not in tuned:
            best = validation.tune(config)
            tuned[config.encoding] = {"zero_weight": best.zero_weight, "penalty": best.penalty}
        weight, penalty = tuned[config.encoding].values()
        rows.append(test.measure(replace(config, zero_weight=weight, penalty=penalty)))
    pairs = {"-".join(name): len(trial) for name, trial in test.trials.items()}
    return SplitReport(how, tuned, pairs, list(test.missing()), rows)


class _Bench:
    """One split's training counts and trials."""

    def __init__(
        self,
        split: Split,
        linked: Counts,
        sizes: dict[str, int],
        subjects: Subjects,
        random: np.random.Generator,
    ) -> None:
        self._counts = split.training.relations(sizes)
        self._subjects = subjects
        posted = split.training.count(MEMBER_THREAD, sizes)
        self._links = {kind: degrees(posted, side) for side, kind in enumerate(MEMBER_THREAD)}
        self._known: dict[str, Mask] = {kind: links > 0 for kind, links in self._links.items()}
        self._known["group"] = np.isin(np.arange(sizes["group"]), split.training.filed_group)
        trials = {
            name: Trial(held, linked[name], [self._known[kind] for kind in name], random)
            for name, held in split.held_out.items()
            if name in self._counts
        }
        self.trials = {name: trial for name, trial in trials.items() if len(trial) >= _FEWEST_PAIRS}
        self._fitted: dict[FactorConfig, Tables] = {}

    def missing(self) -> Iterator[str]:
        for task, (name, _) in TASKS.items():
            if name not in self._counts:
                yield f"No {task} task: it needs {_NEEDS[name]}."
            elif name not in self.trials:
                yield (
                    f"No {task} task: fewer than {_FEWEST_PAIRS} held-out pairs have a "
                    f"{name[0]} and a {name[1]} that both appear in training."
                )
        if THREAD_GROUP in self.trials and self._text is None:
            yield "No linkage by text: the threads have no words in common."

    def tune(self, config: FactorConfig) -> FactorConfig:
        """The weight and penalty with which CPMF ranks best, over all pairs of all tasks."""

        def total_rank(candidate: FactorConfig) -> float:
            mr30 = self.measure(candidate).mr30
            return sum(
                mr30[task].value * len(self.trials[name])
                for task, (name, _) in TASKS.items()
                if task in mr30
            )

        grid = [
            replace(config, method="cpmf", zero_weight=weight, penalty=penalty)
            for weight, penalty in product(*_GRIDS[config.encoding])
        ]
        return min(grid, key=total_rank) if self.trials else config

    def baselines(self) -> Iterator[Row]:
        if self.trials:
            tables: Tables = {
                name: np.outer(*(self._popularity(name, side) + 1.0 for side in (0, 1)))
                for name in self.trials
            }
            yield self._row("popularity", "", tables, {})
        if self._text is not None:
            yield self._row("text", "", {THREAD_GROUP: self._text}, {})

    def measure(self, config: FactorConfig) -> Row:
        parts = experts(config)
        # Earlier fits are kept only while the mixture may still need them.
        wanted = experts(replace(config, method="mixture"))
        self._fitted = {part: fit for part, fit in self._fitted.items() if part in wanted}
        self._fitted |= {part: self._fit(part) for part in parts if part not in self._fitted}
        tables, rmse = {}, {}
        for name, trial in self.trials.items():
            predictions = [self._fitted[part][name] for part in parts]
            tables[name] = mix(predictions, name[0], self._links[name[0]][trial.ids[0]])
            encoder = Encoder.of(config.encoding, self._counts[name])
            squared = mean_estimate(trial.squared_errors(tables[name], encoder))
            rmse["-".join(name)] = Estimate(*(math.sqrt(max(bound, 0.0)) for bound in squared))
        return self._row(config.method, config.encoding, tables, rmse)

    def _fit(self, config: FactorConfig) -> Tables:
        model = fit_factors(self._counts, config)
        return {
            name: model.profiles(name[0], name, trial.ids[0])
            @ model.profiles(name[1], name, trial.ids[1]).T
            for name, trial in self.trials.items()
        }

    def _row(self, model: str, encoding: str, tables: Tables, rmse: dict[str, Estimate]) -> Row:
        scored = {task: (*how, tables[how[0]]) for task, how in TASKS.items() if how[0] in tables}
        if encoding and self._text is not None:
            factors = tables[THREAD_GROUP]
            joined = factors / (factors.std() or 1.0) + self._text / self._text.std()
            scored["linkage+text"] = (*TASKS["linkage"], joined)
        row = Row(model, encoding, {}, {}, rmse)
        for task, (name, sides, table) in scored.items():
            ranks = reduce(symmetric, (self.trials[name].ranks(table, side) for side in sides))
            row.mr30[task] = mean_estimate(ranks.expected)
            row.tie_share[task] = float(ranks.tied.mean())
        return row

    def _popularity(self, name: Relation, side: int) -> Ints:
        # A held-out thread has no groups to count, so a thread always goes by its members.
        links = (
            self._links["thread"] if name[side] == "thread" else degrees(self._counts[name], side)
        )
        return links[self.trials[name].ids[side]]

    @cached_property
    def _text(self) -> Floats | None:
        """The cosine of each thread with the mean of each group's training threads."""
        if THREAD_GROUP not in self.trials:
            return None
        threads, groups = self.trials[THREAD_GROUP].ids
        filed = self._counts[THREAD_GROUP].tocsc()
        own = np.split(filed.indices, filed.indptr[1:-1])
        centres = (self._subjects.blend(own[group], np.ones(len(own[group]))) for group in groups)
        table = np.column_stack([self._subjects.likeness(centre, threads) for centre in centres])
        return table if table.std() else None
