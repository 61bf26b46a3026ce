"""From a user's arguments to a model, its data and its options, and from those to the best fit."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf
from numbers import Real
from typing import Any, TypeVar

from toricperm._core.checks import seed_from, whole_number
from toricperm._core.types import Seed
from toricperm._core.wording import counted
from toricperm.combinatorics.posets.poset import Poset, Relations
from toricperm.data.ballots import Ballots
from toricperm.data.matrices import MatrixLike
from toricperm.data.readers.rankings import read_rankings
from toricperm.errors import InputError
from toricperm.estimation.estimate import Options
from toricperm.inference.fitted import Fitted
from toricperm.models.base import Model
from toricperm.models.matrix_model import matrix_model
from toricperm.models.mixture import Mixture, mixture_of
from toricperm.models.ranking_model import ModelOfRankings
from toricperm.models.rankings.named import NamedModel
from toricperm.models.rankings.registry import known_name, model_classes, named_model
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

Result = TypeVar("Result", bound=Fitted)
_WEAKEST_PRIOR = 1e-6  # A weaker one changes the likelihood by less than the tolerance of a fit.


def model_for(name: str, ballots: Ballots, poset: Poset | Relations | None) -> NamedModel:
    """Return a named model on the items of these ballots, if memory can hold its fit."""
    if poset is not None and not model_classes()[known_name(name)].takes_constraints:
        able = ", ".join(other for other, kind in model_classes().items() if kind.takes_constraints)
        raise InputError(f"{known_name(name)} takes no constraints; the models that do are {able}")
    return named_model(name, ballots.n, None if poset is None else Poset.of(poset).masks_for(ballots.items))


def checked_options(method: str | None, starts: int, prior: float | None, rng: Seed) -> Options:
    if prior is not None and not (isinstance(prior, Real) and not isinstance(prior, bool) and 0 <= prior < inf):
        raise InputError(f"the prior must be a number from 0 up, such as 0.5, not {prior!r:.60}")
    if prior and not _WEAKEST_PRIOR <= prior <= 1 / _WEAKEST_PRIOR:
        raise InputError(f"the prior must be 0, or lie between {_WEAKEST_PRIOR:g} and {1 / _WEAKEST_PRIOR:,.0f}")
    seed = 0 if rng is None else seed_from(rng)
    return Options(method, whole_number(starts, "the number of starts"), prior=float(prior or 0), seed=seed)


def component_counts(components: int | Iterable[int] | None, data: Ballots | Array) -> list[int]:
    """Return the numbers of components that were asked for, in rising order."""
    counts = set()
    several = isinstance(components, Iterable) and not isinstance(components, str)
    for each in components if several else [1 if components is None else components]:  # type: ignore[union-attr]
        counts.add(count := whole_number(each, "the number of components"))
        if count > 1 and not isinstance(data, Ballots):
            raise InputError("mixtures are for models of rankings")
        if count > 1 and isinstance(data, Ballots) and count > len(data.counts):
            raise InputError(f"{count:,} components are too many for {counted(len(data.counts), 'distinct ballot')}")
    if not counts:
        raise InputError("no number of components is given")
    return sorted(counts)


@dataclass(frozen=True)
class FitTask:
    """A user's arguments to `fit`, checked."""

    model: Model
    data: Ballots | Array
    options: Options
    search_order: bool
    counts: list[int]

    @classmethod
    def of(
        cls,
        model: str | Model | MatrixLike,
        data: Any,
        options: Options,
        search_order: bool,
        poset: Poset | Relations | None,
        components: int | Iterable[int] | None,
    ) -> FitTask:
        if isinstance(model, str):
            name, data = known_name(model), read_rankings(data)
            model = model_for(name, data, poset)
        elif poset is not None:
            raise InputError("a poset goes with a model's name; a model object holds its own constraints")
        elif not isinstance(model, Model):
            model = matrix_model(model)
        if isinstance(model, Mixture):
            components = model.blocs if components is None else components
            model = model.component
        if search_order and not (isinstance(model, NamedModel) and model.depends_on_order):
            ordered = " and ".join(name for name, kind in model_classes().items() if kind.depends_on_order)
            raise InputError(f"only {ordered} have an order of the items to search for, not {model.name}")
        if options.prior and not (isinstance(model, NamedModel) and model.takes_prior):
            raise InputError(f"only plackett-luce takes a prior; {model.name} has an estimate without one")
        data = model._checked(data)
        if isinstance(model, NamedModel):
            model._require_room(options.method)
        return cls(model, data, options, search_order, component_counts(components, data))

    def run(self, kind: type[Result], budget: Budget) -> Result:
        """Fit each number of components, and return the best. All share the best order for one component."""
        model, fits = self.model, []
        if self.counts[0] == 1 or self.search_order:
            single = kind._of(model, self.data, self.options, budget, self.search_order)
            fits = [single if count == 1 else single._mixed(count, budget) for count in self.counts]
        elif isinstance(model, ModelOfRankings):
            fits = [kind._of(mixture_of(model, count), self.data, self.options, budget) for count in self.counts]
        if len(fits) == 1:
            return fits[0]
        rows = tuple((len(each.weights), each.log_likelihood, each.dimension, each.bic) for each in fits)
        return replace(min(fits, key=lambda each: each.bic), candidates=rows)
