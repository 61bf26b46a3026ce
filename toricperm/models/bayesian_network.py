"""Discrete Bayesian networks, as polynomial maps."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

from toricperm._core.checks import as_list
from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm.combinatorics.posets.poset import Poset, Relation
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory

if TYPE_CHECKING:
    import networkx as nx

    from toricperm.algebra.ideals.polynomial_ideal import PolynomialIdeal


@dataclass(frozen=True, repr=False)
class BayesianNetwork(Summarised):
    """Each of `nodes` takes a state 0, 1, ... from a distribution that depends on the states of its parents.

    `parents` holds positions in `nodes`. Make one with `bayesian_network`.
    """

    nodes: tuple[Any, ...]
    parents: tuple[tuple[int, ...], ...]
    states: tuple[int, ...]

    def parametrisation(self) -> dict[Any, Any]:
        """Return each joint probability, such as p_011 for the nodes in their order, as a polynomial.

        The parameter theta_2_0|1 is the chance that the second node is 0 when its parent is 1. The last state
        of a node has the chance that the others leave.
        """
        from sympy import Add, Mul, Symbol

        outcomes = prod(self.states)
        require_memory(outcomes * 4000, f"the probabilities of {outcomes:,} outcomes")
        joined = ("" if max(self.states) <= 10 else ",").join
        tables = []
        for node, (parents, states) in enumerate(zip(self.parents, self.states, strict=True)):
            table = {}
            for given in product(*(range(self.states[parent]) for parent in parents)):
                condition = "|" + joined(map(str, given)) if given else ""
                free = [Symbol(f"theta_{node + 1}_{state}{condition}") for state in range(states - 1)]
                table[given] = [*free, 1 - Add(*free)]
            tables.append(table)
        return {
            Symbol(f"p_{joined(map(str, outcome))}"): Mul(
                *(
                    table[tuple(outcome[parent] for parent in parents)][state]
                    for table, parents, state in zip(tables, self.parents, outcome, strict=True)
                )
            )
            for outcome in product(*map(range, self.states))
        }

    def ideal(self, backend: str = "auto", **options: Any) -> PolynomialIdeal:
        """Return all polynomials that vanish on the model. The options are those of `implicitize`."""
        from toricperm.algebra.ideals.implicitization import implicitize

        return implicitize(self.parametrisation(), backend, **options)

    def summary(self) -> Summary:
        rows = [
            (str(node), str(states), ", ".join(str(self.nodes[parent]) for parent in parents))
            for node, states, parents in zip(self.nodes[:ROWS_SHOWN], self.states, self.parents, strict=False)
        ]
        title = f"Bayesian network on {len(self.nodes):,} nodes"
        return Summary(title, (), ("node", "states", "parents"), rows, len(self.nodes) - len(rows))


def bayesian_network(
    dag: Iterable[Relation] | nx.DiGraph, states: int | Mapping[Any, int] = 2, nodes: Iterable[Any] | None = None
) -> BayesianNetwork:
    """Return the network on a DAG, given as pairs (parent, child) or as a networkx DiGraph.

    `states` is the number of states of every node, or of each. `nodes` fixes their order and may add others.
    """
    import networkx as nx

    dag = dag if isinstance(dag, nx.Graph) else as_list(dag, "the edges")
    order = Poset(dag, nodes)  # This names any cycle.
    if not order:
        raise InputError("a Bayesian network needs at least one node")
    parents: list[set[int]] = [set() for _ in order]
    for parent, child in dag.edges() if isinstance(dag, nx.Graph) else dag:
        parents[order.index(child)].add(order.index(parent))
    counts = [states.get(node, 0) if isinstance(states, Mapping) else states for node in order]
    for node, count in zip(order, counts, strict=True):
        if not hasattr(count, "__index__") or count < 1:
            raise InputError(f'the node "{node}" needs a whole number of states, at least 1')
    return BayesianNetwork(order.elements, tuple(tuple(sorted(own)) for own in parents), tuple(map(int, counts)))
