"""A model with its data and its estimate, and the figures that follow from those. `Fit` adds reports and tests."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from typing import TYPE_CHECKING, Self

import numpy as np

from toricperm._core.types import Seed
from toricperm.combinatorics.permutations import all_orderings
from toricperm.data.ballots import Ballots
from toricperm.errors import InputError
from toricperm.estimation.estimate import Estimate, Law, Options, Parameters
from toricperm.estimation.mixtures.law import MixtureLaw
from toricperm.estimation.toric.law import PathLaw
from toricperm.inference.design import simulated_like
from toricperm.inference.goodness import Cells, chi_squared_tail
from toricperm.inference.lengths import LengthTest, length_test
from toricperm.inference.order_search import OrderSearch, best_order
from toricperm.inference.printing import SeveralTables
from toricperm.inference.worths import Worths
from toricperm.models.base import Model
from toricperm.models.mixture import Mixture, component_parameters, mixture_of
from toricperm.models.ranking_model import ModelOfRankings, RankingModel
from toricperm.models.rankings.path_model import PathModel
from toricperm.models.rankings.plackett_luce import PlackettLuce
from toricperm_backends.budget import UNLIMITED, Budget, require_memory
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from toricperm.estimation.mixtures.identifiability import Errors

_LEAST_MASS = 1e-300  # Weights must be positive, and a membership may underflow.


@dataclass(frozen=True, eq=False, repr=False)
class Fitted(SeveralTables):
    model: Model
    data: Ballots | Array
    estimate: Estimate
    options: Options
    order_search: OrderSearch | None = None
    candidates: tuple[tuple[int, float, int, float], ...] = ()
    part_of: tuple[Fitted, int] | None = None

    @classmethod
    def _of(cls, model: Model, data: Ballots | Array, options: Options, budget: Budget, search: bool = False) -> Self:
        """Fit data that the model has checked; with `search`, in the best order of the items."""
        found, single = None, model.component if isinstance(model, Mixture) else model
        if search and isinstance(single, PathModel) and isinstance(data, Ballots):
            assert isinstance(model, ModelOfRankings)
            order, found = best_order(single, data, budget)
            model, data = model._reordered(order), data.reordered([data.items[item] for item in order])
        return cls(model, data, model._estimate(data, options, budget), options, found)

    def _mixed(self, blocs: int, budget: Budget) -> Self:
        """Fit a mixture of this model to the same ballots, in the same order of the items."""
        assert isinstance(self.model, ModelOfRankings)
        mixed = self._of(mixture_of(self.model, blocs), self.data, self.options, budget)
        return replace(mixed, order_search=self.order_search)

    def _refitted(self, data: Ballots | Array, budget: Budget) -> Self:
        """Repeat the whole fit on data whose items are in the same order as those of this fit."""
        model = self.model
        if self.order_search and isinstance(model, ModelOfRankings) and isinstance(data, Ballots):
            model, data = (
                model._reordered(data.positions(self.order_search.given)),
                data.reordered(self.order_search.given),
            )
        return self._of(model, data, self.options, budget, bool(self.order_search))

    @property
    def name(self) -> str:
        """The model's name."""
        return self.model.name

    @property
    def _single_model(self) -> Model:
        """The model of each component."""
        return self.model.component if isinstance(self.model, Mixture) else self.model

    @property
    def weights(self) -> Array:
        """The share of the voters in each component of a mixture, the largest first. Any other fit has one."""
        return self._law.weights if isinstance(self._law, MixtureLaw) else np.ones(1)

    @cached_property
    def _memberships(self) -> Array:
        ballots = self._require_ballots()
        return (
            self._law.memberships(ballots) if isinstance(self._law, MixtureLaw) else np.ones((len(ballots.counts), 1))
        )

    @cached_property
    def components(self) -> tuple[Self, ...]:
        """Each component of a mixture, as a fit to the ballots weighted by their memberships of it.

        Its standard errors allow for not knowing who belongs to it. Any other fit is its own only component.
        """
        if not isinstance(self._law, MixtureLaw):
            return (self,)
        ballots, model = self._require_ballots(), self._single_model
        assert isinstance(model, ModelOfRankings)
        size, masses = model._dimension_on(ballots, UNLIMITED), self._memberships.T * ballots.weighted_counts
        return tuple(
            type(self)(
                model,
                ballots._weighted(mass.clip(_LEAST_MASS)),
                Estimate(law, self.method, size, size),
                self.options,
                part_of=(self, bloc),
            )
            for bloc, (law, mass) in enumerate(zip(self._law.components, masses, strict=True))
        )

    @cached_property
    def _errors(self) -> Errors:
        assert isinstance(self.model, Mixture)
        return self.model._errors(self._law, self._require_ballots(), self.options, UNLIMITED)

    @property
    def _is_weighted(self) -> bool:
        return isinstance(self.data, Ballots) and self.data.weights is not None

    @property
    def _has_errors(self) -> bool:
        """Standard errors would take weighted ballots for as many equal ones, and be too small."""
        return not (self.part_of[0] if self.part_of else self)._is_weighted

    @property
    def ballots(self) -> Ballots | None:
        """The data if they are rankings, and otherwise None."""
        return self.data if isinstance(self.data, Ballots) else None

    def _require_ballots(self) -> Ballots:
        if not isinstance(self.data, Ballots):
            raise InputError("this needs a fit to rankings; for a matrix, see expected() and residuals()")
        return self.data

    @property
    def items(self) -> tuple[str, ...]:
        """The names of the items, in the order that the model uses. A fit to counts has none."""
        return self.data.items if isinstance(self.data, Ballots) else ()

    @property
    def total(self) -> int:
        """The number of observations."""
        return self.data.total if isinstance(self.data, Ballots) else int(self.data.sum())

    @property
    def _law(self) -> Law:
        return self.estimate.law

    @property
    def method(self) -> str:
        """How the estimate was found."""
        return self.estimate.method

    @property
    def iterations(self) -> int:
        """The number of steps that the method took."""
        return self.estimate.iterations

    @property
    def on_boundary(self) -> bool:
        """Whether the estimate gives some outcomes probability 0, so that it lies only in the model's closure."""
        return self.estimate.on_boundary

    @property
    def free_parameters(self) -> int:
        """The number of parameters that the data determine, on the facial set."""
        return self.estimate.free_parameters

    @property
    def dimension(self) -> int:
        """The number of parameters that AIC and BIC charge for: also those that the data sent to the boundary."""
        return self.estimate.dimension

    @property
    def determined_places(self) -> int:
        """The number of leading places whose law the data determine. Short ballots may leave the later ones open."""
        self._require_ballots()
        return self._law.determined_places

    @property
    def facial_set_size(self) -> int:
        """The number of outcomes with a positive fitted probability."""
        if not self.items:
            return self._cells.possible
        return self._law.continuations(np.zeros((1, 0), int), [1] * len(self.items))

    @cached_property
    def _cells(self) -> Cells:
        if isinstance(self.data, Ballots):
            return Cells.of_ballots(self.data, self._law)
        logs, seen = self._outcome_logs(), self.data > 0
        return Cells(self.data[seen], logs[seen], np.zeros(seen.sum(), int), int(np.isfinite(logs).sum()))

    @cached_property
    def log_likelihood(self) -> float:
        """The sum of count times log probability, at the maximum."""
        return float(self._cells.observed @ self._cells.log_probabilities)

    @cached_property
    def pearson(self) -> float:
        """Pearson's statistic. For partial ballots it judges which item comes next, and not where ballots stop."""
        return self._cells.pearson

    @cached_property
    def deviance(self) -> float:
        """Twice the log-likelihood by which a model with no structure would fit the same choices better."""
        return self._cells.deviance

    @property
    def df(self) -> int:
        """The degrees of freedom of `pearson` and `deviance`, counted on the facial set."""
        return max(self._cells.saturated_parameters - self.free_parameters, 0)

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Smaller is better."""
        return 2 * self.dimension - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion. Smaller is better."""
        return log(self.total) * self.dimension - 2 * self.log_likelihood

    @cached_property
    def _no_p_value_because(self) -> str | None:
        if self._is_weighted:
            return "the ballots are weighted"
        if self.options.prior:
            return "the estimate is penalised"
        if self.order_search:
            return "the order was chosen from the data"
        if self.on_boundary:
            return "the estimate is on the boundary"
        if not self.df:
            return "there are no degrees of freedom"
        return None if self._cells.chi_squared_applies else "expected counts are too small"

    @property
    def p_value(self) -> float | None:
        """The chi-squared p-value of Pearson's statistic, or None where that law does not apply."""
        return None if self._no_p_value_because else chi_squared_tail(self.pearson, self.df)

    @cached_property
    def length_test(self) -> LengthTest | None:
        """The separate test that lengths and ties say nothing about preference; None if the ballots do not vary."""
        return length_test(self.data) if isinstance(self.data, Ballots) else None

    def _log_probabilities(self, orderings: Array) -> Array:
        """Take rows of positions in `items`; a row padded with -1 is a top-k prefix."""
        return self._law.log_probabilities(orderings, np.zeros(orderings.shape, bool))

    def _orderings(self) -> Array:
        listed = self.model.orderings() if isinstance(self.model, RankingModel) else all_orderings(len(self.items))
        require_memory(24 * listed.size, f"the probabilities of {len(listed):,} orderings")
        return listed

    def _outcome_logs(self) -> Array:
        if isinstance(self._law, PathLaw) and not self.items:
            return self._law.log_chances
        return self._log_probabilities(self._orderings())

    def expected(self) -> Array:
        """Return the fitted count of every outcome, in the order of the matrix's columns.

        An ordering whose probability the ballots leave open gets NaN.
        """
        expected = self.total * np.exp(self._outcome_logs())
        if self.items and self.determined_places < len(self.items):
            expected[~self._law.determines(self._orderings())] = np.nan
        return expected

    def resample(self, rng: Seed = None) -> Ballots | Array:
        """Draw data of the observed design from the fitted law, as a bootstrap does.

        They have the same total, and as many ballots of each length, pattern of ties and subset.

        Parameters
        ----------
        rng : int or numpy.random.Generator, optional
            The source of randomness.
        """
        return self._resampled(np.random.default_rng(rng), same_samples=False)

    def _resampled(self, rng: np.random.Generator, *, same_samples: bool) -> Ballots | Array:
        if isinstance(self.data, Ballots):
            return simulated_like(self.data, self._law, rng, same_samples)
        return self._drawn_counts(self.total, rng)

    def _drawn_counts(self, total: int, rng: Seed) -> Array:
        return np.random.default_rng(rng).multinomial(total, np.exp(self._outcome_logs()))

    @cached_property
    def _parameters(self) -> Parameters:
        if self.part_of:
            found = component_parameters(self.part_of[0]._errors, self.part_of[1])
        else:
            found = self.model._parameters(self.estimate, self.data, self.options, UNLIMITED)
        return found if self._has_errors else found._replace(standard_errors=np.full(len(found.names), np.nan))

    @property
    def _has_worths(self) -> bool:
        return isinstance(self.model, PlackettLuce)

    @cached_property
    def _worths(self) -> Worths:
        from toricperm.estimation.plackett_luce.component import WorthComponent
        from toricperm.estimation.plackett_luce.estimation import log_worth_covariance
        from toricperm.estimation.plackett_luce.law import PlackettLuceLaw

        if not isinstance(law := self._law, PlackettLuceLaw):
            advice = "; take those of each of its components" if isinstance(self._single_model, PlackettLuce) else ""
            raise InputError(f"only plackett-luce has worths, and this is a fit of {self.name}{advice}")
        if not self._has_errors or self.on_boundary:
            covariance = np.full((law.n, law.n), np.nan)
        elif self.part_of:
            errors, bloc = self.part_of[0]._errors, self.part_of[1]
            component = errors.likelihood.components[bloc]
            assert isinstance(component, WorthComponent)
            root = errors.root(component.centred(), errors.likelihood.blocks[bloc])
            covariance = root @ root.T
        else:
            covariance = log_worth_covariance(law, self._require_ballots(), self.options.prior)
        return Worths(self.items, law.log_worths - law.log_worths.mean(), covariance)
