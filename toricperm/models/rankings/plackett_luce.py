"""Plackett-Luce: each place goes to one of the items left, in proportion to its worth."""

from toricperm.data.ballots import Ballots
from toricperm.estimation.component import Component
from toricperm.estimation.estimate import Estimate, Options, Parameters
from toricperm.models.rankings.named import NamedModel
from toricperm_backends.budget import Budget


class PlackettLuce(NamedModel):
    """It lies within S, as the total worth of the items left depends on their set alone."""

    name, position, larger = "plackett-luce", 200, ("S",)
    takes_subsets = takes_prior = True

    def _estimate(self, data: Ballots, options: Options, budget: Budget) -> Estimate:
        from toricperm.estimation.plackett_luce.estimation import estimate_plackett_luce

        return estimate_plackett_luce(data, options, budget)

    def _parameters(self, estimate: Estimate, data: Ballots, options: Options, budget: Budget) -> Parameters:
        from toricperm.estimation.plackett_luce.estimation import worth_parameters

        return worth_parameters(estimate, data, options.prior)

    def _component(self, ballots: Ballots, options: Options, budget: Budget) -> Component:
        from toricperm.estimation.plackett_luce.component import WorthComponent
        from toricperm.estimation.plackett_luce.existence import require_estimate

        if not (options.prior or options.limits):
            require_estimate(ballots)
        return WorthComponent(ballots, options.prior)

    def _whole_component(self, ballots: Ballots, budget: Budget) -> Component:
        return self._component(ballots, Options(limits=True), budget)
