"""Mallows's model: an ordering's probability falls by one factor with each pair out of a central order."""

from toricperm.data.ballots import Ballots
from toricperm.estimation.component import Component
from toricperm.estimation.estimate import Estimate, Options, Parameters
from toricperm.models.rankings.named import NamedModel
from toricperm_backends.budget import Budget


class Mallows(NamedModel):
    """It is the inversion model with one weight for all the pairs."""

    name, position, larger = "mallows", 201, ("inversion",)
    is_smooth = False

    def _estimate(self, data: Ballots, options: Options, budget: Budget) -> Estimate:
        from toricperm.estimation.mallows import estimate_mallows

        return estimate_mallows(data, options, budget)

    def _parameters(self, estimate: Estimate, data: Ballots, options: Options, budget: Budget) -> Parameters:
        from toricperm.estimation.mallows import dispersion_parameter

        return dispersion_parameter(estimate.law, data)

    def _whole_component(self, ballots: Ballots, budget: Budget) -> Component:
        from toricperm.estimation.mallows import MallowsComponent

        return MallowsComponent(ballots)
