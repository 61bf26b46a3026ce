"""Fits any model to ballots or counts."""

from __future__ import annotations

import os
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from toricperm._core.checks import whole_number
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.wording import format_count, shortened
from toricperm._io.cells import MAX_COUNT
from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm.combinatorics.posets.poset import Poset
from toricperm.data.ballots import Ballots
from toricperm.data.labels import in_outcome_order
from toricperm.data.matrices import integer_array
from toricperm.data.readers.rankings import read_rankings
from toricperm.errors import InputError
from toricperm.estimation.mallows import estimate_mallows, item_levels
from toricperm.estimation.plackett_luce.estimation import estimate_plackett_luce
from toricperm.estimation.toric.estimation import STARTS, estimate_paths
from toricperm.estimation.toric.family import family_of
from toricperm.estimation.toric.observations import Observations
from toricperm.estimation.watch import one_blas_thread, watched
from toricperm.inference import order_search
from toricperm.inference.fit_cost import require_fit_memory
from toricperm.inference.fit_result import Fit
from toricperm.models.base import ToricModel
from toricperm.models.matrix_model import matrix_model
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.path_model import PathModel
from toricperm.models.rankings.registry import MODEL_NAMES, standard_name
from toricperm.models.tables import TableModel
from toricperm_backends.sparse_rows import Array

_OTHER_MODELS = {"plackett-luce": estimate_plackett_luce, "mallows": estimate_mallows}
FITTED_MODELS = (*MODEL_NAMES, *_OTHER_MODELS)
_ITEMS_WORTH_KEEPING = 10


def fitted_name(name: str) -> str:
    """Return a model's name as `FITTED_MODELS` spells it."""
    known = standard_name(str(name)) or str(name).strip().lower().replace("_", "-").replace(" ", "-")
    if known not in FITTED_MODELS:
        raise InputError(f'there is no model "{name}"; the models are {", ".join(FITTED_MODELS)}')
    return known


def fit(
    model: Any,
    data: Any,
    *,
    method: str | None = None,
    search_order: bool = False,
    poset: Poset | None = None,
    starts: int = STARTS,
    timeout: float | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> Fit:
    """Return the maximum likelihood fit, in the closure of the model.

    `model` is a name in `FITTED_MODELS`, a toric model or a matrix. `data` is `Ballots`, anything that
    `read_rankings` reads without options, or a count for each column of the matrix. `method` is "newton" or
    "ips", or for Plackett-Luce "mm" or "em"; L has a closed form. `search_order` chooses the order of the
    items for bi-L or bi-S, on `executor` if one is given. `poset`, on item names, constrains a named model.
    `starts` is the number of starting points where the likelihood may have several maxima. `timeout`
    (seconds) and Ctrl-C raise `Stopped`.
    """
    starts = whole_number(starts, "the number of starts")
    if isinstance(model, str):
        model, data = fitted_name(model), read_rankings(data)
        if model not in _OTHER_MODELS:
            model = named_model(model, data, poset)
        elif poset is not None:
            raise InputError(f"{model} takes no constraints; the models that do are {', '.join(MODEL_NAMES)}")
    elif poset is not None:
        raise InputError("a poset goes with a model's name; a model object holds its own constraints")
    elif not isinstance(model, ToricModel):
        model = matrix_model(model)
    name = model if isinstance(model, str) else model.name
    if search_order and not (isinstance(model, PathModel) and name in order_search.ORDERED_MODELS):
        raise InputError(f"only bi-L and bi-S have an order of the items to search for, not {name}")
    if isinstance(model, PathModel):
        require_fit_memory(model)
    with (
        limited(timeout=timeout, progress=progress) as budget,
        watched(budget, f"fitting {name}"),
        one_blas_thread() if isinstance(model, PathModel) else nullcontext(),
    ):
        return _fit(model, method, search_order, starts, data, executor)


def _fit(
    model: ToricModel | str,
    method: str | None,
    search_order: bool,
    starts: int,
    data: Any,
    executor: Executor | None = None,
) -> Fit:
    name = model if isinstance(model, str) else model.name
    again = partial(_fit, model, method, search_order, starts)
    if isinstance(model, str):
        _require_usable(model, data := read_rankings(data))
        return Fit(name, None, data, _OTHER_MODELS[model](data, method), again)
    if not isinstance(model, RankingModel):
        counts = _checked_counts(model, data)
        family = family_of(model)
        estimate = estimate_paths(family, Observations.of_counts(family.graph, counts), 1, (), method, starts)
        return Fit(name, model, counts, estimate, again)
    ballots, search = _checked_ballots(model, data), None
    if search_order and isinstance(model, PathModel):
        order, search = order_search.search_order(model, ballots, executor)
        ballots, model = ballots.reordered(ballots.items[item] for item in order), _relabelled(model, order)
    family = family_of(model)
    observed = Observations.of_ballots(family.graph, ballots)
    estimate = estimate_paths(family, observed, int(ballots.lengths.max()), ballots.items, method, starts)
    return Fit(name, model, ballots, estimate, again, search)


def named_model(name: str, ballots: Ballots, poset: Poset | None) -> PathModel:
    """Return one of the six models on the items of these ballots."""
    _require_usable(name, ballots)
    n, predecessors = ballots.n, None if poset is None else Poset.of(poset).masks_for(ballots.items)
    return (_kept_model if n <= _ITEMS_WORTH_KEEPING else PathModel)(n, name, predecessors=predecessors)


_kept_model = lru_cache(maxsize=16)(PathModel)


def _relabelled(model: PathModel, order: tuple[int, ...]) -> PathModel:
    if model.predecessors is None:
        return model
    below = [sum(1 << order.index(other) for other in members(model.predecessors[item])) for item in order]
    return replace(model, predecessors=tuple(below))


def _require_usable(name: str, ballots: Ballots) -> None:
    if not ballots.lengths.any():
        raise InputError("no ballot prefers any item to another")
    if ballots.partial == "subset" and name != "plackett-luce":
        raise InputError(f"{name} cannot be fitted to rankings of a subset of the items; plackett-luce can")


def _checked_counts(model: ToricModel, data: Any) -> Array:
    if isinstance(data, Ballots | str | os.PathLike):
        raise InputError(f"the model {model.name} is fitted to a vector of counts, one for each column")
    counts = integer_array(in_outcome_order(data, model.outcomes), "the counts")
    if isinstance(model, TableModel) and counts.shape == model.shape:
        if np.count_nonzero(counts) > np.count_nonzero(counts[model.cells]):
            raise InputError("the table has a count in a structural zero")
        counts = counts[model.cells]
    counts = counts.flatten()
    if len(counts) != model.outcome_count:
        outcomes = format_count(model.outcome_count)
        raise InputError(f"there are {len(counts):,} counts, but the model has {outcomes} outcomes")
    for position in np.flatnonzero(counts < 0)[:1]:
        raise InputError(f"count number {position + 1} is negative ({counts[position]})")
    if not 0 < counts.sum(dtype=object) <= MAX_COUNT:
        raise InputError(f"the counts must add up to a number from 1 to {MAX_COUNT:,}")
    counts = counts.astype(np.int64)
    counts.flags.writeable = False
    return counts


def _checked_ballots(model: RankingModel, data: Any) -> Ballots:
    listed = isinstance(data, list | tuple | np.ndarray) and len(data) > 0
    if listed and isinstance(data[0], int | float | np.number):
        counts = _checked_counts(model, data)
        return Ballots.tally([str(item + 1) for item in range(model.n)], model.orderings(), counts)
    ballots = read_rankings(data)
    _require_usable(model.name, ballots)
    if ballots.n != model.n:
        raise InputError(f"the model is for {model.n} items, but the ballots have {ballots.n}")
    if model.predecessors is not None:
        levels = item_levels(ballots.orderings, ballots.tied, ballots.n)
        for item, below in enumerate(model.predecessors):
            for other in members(below):
                for row in np.flatnonzero(levels[item] < levels[other])[:1]:
                    raise InputError(
                        f"the ballot {shortened(ballots.describe(row))} breaks the constraint that "
                        f'"{ballots.items[other]}" comes before "{ballots.items[item]}"'
                    )
    return ballots
