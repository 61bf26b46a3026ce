"""Voters who fall into blocs, each of which follows a law of its own from one model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._io.archive import builds
from toricperm.data.ballots import Ballots
from toricperm.estimation.estimate import UNDETERMINED, Estimate, Law, Options, Parameters
from toricperm.estimation.mixtures.law import MixtureLaw
from toricperm.models.ranking_model import ModelOfRankings
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from toricperm.estimation.mixtures.identifiability import Errors

_CLIMBS_A_START = 6  # The nominal cost of five starts of a mixture, in fits of each component.


@dataclass(frozen=True, repr=False)
class Mixture(ModelOfRankings):
    """A mixture of so many `blocs`, each from the model `component`."""

    component: ModelOfRankings
    blocs: int

    is_smooth = False

    @property
    def name(self) -> str:
        return f"mixture of {self.blocs} {self.component.name}"

    def _reordered(self, order: Any) -> Mixture:
        return mixture_of(self.component._reordered(order), self.blocs)

    def _checked(self, data: Any) -> Ballots:
        return self.component._checked(data)

    def _estimate(self, data: Ballots, options: Options, budget: Budget) -> Estimate:
        from toricperm.estimation.mixtures.estimation import estimate_mixture
        from toricperm.estimation.mixtures.identifiability import mixture_dimension

        model = self.component
        component, single = model._component(data, options, budget), model._dimension_on(data, budget)
        dimension = mixture_dimension(
            lambda probes: model._whole_component(probes, budget), single, self.blocs, data, model._uniform_law()
        )
        estimate = estimate_mixture(component, self.blocs, dimension, data, options, budget)
        return replace(estimate, notes=(*estimate.notes, *component.notes))

    def _errors(self, law: Law, data: Ballots, options: Options, budget: Budget) -> Errors:
        from toricperm.estimation.mixtures.identifiability import Errors
        from toricperm.estimation.mixtures.likelihood import MixtureLikelihood

        assert isinstance(law, MixtureLaw)
        component = self.component._component(data, options, budget)
        return Errors(*MixtureLikelihood.around(component, law, data.weighted_counts.astype(float)))

    def _parameters(self, estimate: Estimate, data: Ballots, options: Options, budget: Budget) -> Parameters:
        assert isinstance(estimate.law, MixtureLaw)
        errors = self._errors(estimate.law, data, options, budget)
        names = [f"weight of component {bloc + 1}" for bloc in range(self.blocs)]
        estimates, spreads, others = [estimate.law.weights], [errors.of_weights()], []
        for bloc in range(self.blocs):
            own = component_parameters(errors, bloc)
            names += [f"component {bloc + 1}: {name}" for name in own.names]
            others += [f"component {bloc + 1}: {name}" for name in own.others[UNDETERMINED]]
            estimates.append(own.estimates)
            spreads.append(own.standard_errors)
        return Parameters(names, np.concatenate(estimates), np.concatenate(spreads), {UNDETERMINED: others})

    def _scores(self, law: Law, data: Ballots, options: Options, budget: Budget) -> Array:
        errors = self._errors(law, data, options, budget)
        return errors.likelihood.scores(errors.theta)

    def _refit_cost(self, data: Ballots | Array) -> float:
        return _CLIMBS_A_START * self.blocs * self.component._refit_cost(data)

    def _stored(self) -> tuple[str, dict[str, Any]]:
        return "mixture model", {"component": self.component, "blocs": self.blocs}


@builds("mixture model")
def mixture_of(component: ModelOfRankings, blocs: int) -> Mixture:
    return Mixture(component.n, component, blocs, predecessors=component.predecessors)


def component_parameters(errors: Errors, bloc: int) -> Parameters:
    """Return one component's parameters, with errors that allow for not knowing each voter's bloc."""
    names = np.array(errors.likelihood.components[bloc].names, object)
    estimates, spreads = errors.of_component(bloc)
    known = np.isfinite(spreads)
    return Parameters(names[known].tolist(), estimates[known], spreads[known], {UNDETERMINED: names[~known].tolist()})
