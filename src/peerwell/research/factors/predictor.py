"""Fits the factor models to any relations between kinds of thing, and scores their pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from peerwell.arrays import Floats, Ints
from peerwell.errors import InputError, NotFoundError, list_length
from peerwell.frames import as_frame, as_numbers, filled_ids, is_frame
from peerwell.research.factors import model
from peerwell.research.factors.config import FactorConfig
from peerwell.research.factors.problem import facing
from peerwell.research.factors.relations import MEMBER_THREAD, Counts, Relation, degrees

DEFAULTS = FactorConfig()


@dataclass(frozen=True, eq=False)
class Factors:
    config: FactorConfig
    ids: dict[str, pl.Series] = field(repr=False)  # by kind, in the order of the profiles' rows
    _counts: Counts = field(repr=False)
    _experts: list[model.FactorModel] = field(repr=False)

    @property
    def trace(self) -> list[float]:
        """The loss after each step; of the mixture, that of its CPMF."""
        return self._experts[0].trace

    @property
    def converged(self) -> bool:
        return all(expert.converged for expert in self._experts)

    def predict(self, pairs: Any) -> Floats:
        """A score for each row of a table with one relation's two columns. NaN for unknown ids."""
        frame = as_frame(pairs, what="The table of pairs")
        relation = self._relation(*frame.columns)
        left, right = (_rows(self.ids[kind], filled_ids(frame[kind])) for kind in relation)
        return np.where((left < 0) | (right < 0), np.nan, self._scores(relation, left, right))

    def recommend(self, kind: str, k: int = 10, **subject: Any) -> pl.DataFrame:
        """The best k of a kind that are not linked yet, as in `recommend("group", member=7)`."""
        if len(subject) != 1:
            raise InputError('Say whom it is for, as in recommend("group", member="ann").')
        ((own, id_),) = subject.items()
        relation = self._relation(kind, own)
        (row,) = _rows(self.ids[own], filled_ids(pl.Series(own, [id_])))
        if row < 0:
            raise NotFoundError(f"The model was fitted on no {own} {id_!r}.")
        linked = facing(own, {relation: self._counts[relation]})[relation][[row]].indices
        others = np.setdiff1d(np.arange(len(self.ids[kind])), linked)
        rows = {own: np.full(len(others), row), kind: others}
        scores = self._scores(relation, *(rows[side] for side in relation))
        best = np.argsort(-scores, kind="stable")[: list_length(k)]
        return pl.DataFrame({kind: self.ids[kind].gather(others[best]), "score": scores[best]})

    def profiles(self, kind: str, towards: str) -> Floats:
        """A row for each of `ids[kind]`: the columns that its relation with `towards` uses."""
        relation = self._relation(kind, towards)
        rows = np.arange(len(self.ids[kind]))
        return np.hstack([expert.profiles(kind, relation, rows) for expert in self._experts])

    def _relation(self, *kinds: str) -> Relation:
        found = [relation for relation in self._counts if set(relation) <= set(kinds)]
        if len(found) != 1:
            known = ", ".join(map(" and ".join, self._counts))
            raise InputError(f"Name the two kinds of just one relation: {known}.")
        return found[0]

    def _scores(self, relation: Relation, left: Ints, right: Ints) -> Floats:
        kind, other = relation
        scores = [
            np.sum(it.profiles(kind, relation, left) * it.profiles(other, relation, right), axis=1)
            for it in self._experts
        ]
        by = MEMBER_THREAD if kind in MEMBER_THREAD and MEMBER_THREAD in self._counts else relation
        links = degrees(self._counts[by], by.index(kind))[left]
        return model.mix([each[:, None] for each in scores], kind, links).ravel()


def fit_factors(relations: Mapping[Relation, Any], config: FactorConfig = DEFAULTS) -> Factors:
    """`relations` maps pairs of kinds, such as ("member", "group"), to their counts.

    Counts are a frame with a column named for each kind, and a `count` or else a row for each
    event; or a dense or sparse matrix, whose ids are its row and column numbers.
    """
    if not isinstance(relations, Mapping) or not relations:
        raise InputError('Give a dict of relations, such as {("member", "group"): frame}.')
    relations = {relation: _long(table) for relation, table in relations.items()}
    cells, named = {}, dict[str, list[pl.Series]]()
    for relation, table in relations.items():
        _check_name(relation, relations)
        cells[relation], listed = _cells(relation, table, config)
        for kind, names in zip(relation, listed, strict=True):
            named.setdefault(kind, []).append(names)
    _check_sizes(relations)
    ids = {kind: pl.concat(names).unique(maintain_order=True) for kind, names in named.items()}
    counts = {}
    for relation, (left, right, values) in cells.items():
        places = _rows(ids[relation[0]], left), _rows(ids[relation[1]], right)
        counts[relation] = csr_array((values, places), [len(ids[kind]) for kind in relation])
        counts[relation].eliminate_zeros()
    experts = [model.fit_factors(counts, expert) for expert in model.experts(config)]
    return Factors(config, ids, counts, experts)


def _long(table: Any) -> Any:
    """What pandas counts with: a crosstab, or the Series of `value_counts` or `size`."""
    if getattr(getattr(table, "columns", None), "name", None) and table.index.name:
        table = table.stack().dropna()
    if getattr(getattr(table, "index", None), "nlevels", 0) == 2 and not is_frame(table):
        return table.to_frame("count")
    return table


def _check_name(relation: Any, relations: Mapping[Relation, Any]) -> None:
    named = isinstance(relation, tuple) and all(isinstance(kind, str) for kind in relation)
    if not named or len(relation) != 2 or relation[0] == relation[1]:
        raise InputError(
            f'{relation!r} must name two different kinds, as ("member", "group") does.'
        )
    if relation[::-1] in relations:
        raise InputError(f"{relation!r} is also given the other way round. Give it once.")


def _check_sizes(relations: Mapping[Relation, Any]) -> None:
    sizes: dict[str, int] = {}
    for relation, table in relations.items():
        for kind, size in zip(relation, () if is_frame(table) else np.shape(table), strict=False):
            if sizes.setdefault(kind, size) != size:
                raise InputError(f"One matrix has {sizes[kind]} of {kind}, and another {size}.")


def _cells(
    relation: Relation, table: Any, config: FactorConfig
) -> tuple[tuple[pl.Series, pl.Series, Floats], list[pl.Series]]:
    """Both ends and the count of each cell, and then all the ids of either kind."""
    what = f"The counts of {' and '.join(relation)}"
    if is_frame(table) or isinstance(table, Mapping):
        frame = as_frame(table, relation, f"The table of {' and '.join(relation)}")
        listed = ends = [filled_ids(frame[kind]) for kind in relation]
        counted = frame.select("count") if "count" in frame.columns else np.ones(len(frame))
        values = as_numbers(counted, what).ravel()
    else:
        try:
            matrix = csr_array(table, dtype=float).tocoo()
            listed = [pl.Series(np.arange(size)).cast(pl.String) for size in matrix.shape]
            ends, values = [listed[0].gather(matrix.row), listed[1].gather(matrix.col)], matrix.data
        except (TypeError, ValueError, IndexError):
            raise InputError(f"{what} must be a frame, or a matrix of numbers.") from None
    if not (np.isfinite(values) & (values >= 0)).all() or not values.any():
        raise InputError(f"{what} must be 0 or more, with none missing and some above 0.")
    if config.encoding in ("T", "L") and (values % 1).any():
        raise InputError(f"{what} must be whole for encoding {config.encoding}. Try N or B.")
    return (ends[0], ends[1], values), listed


def _rows(ids: pl.Series, wanted: pl.Series) -> Ints:
    """-1 for an unknown id."""
    rows = wanted.replace_strict(ids, np.arange(len(ids)), default=-1, return_dtype=pl.Int64)
    return rows.to_numpy().astype(int)
