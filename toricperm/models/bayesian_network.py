"""Discrete Bayesian networks, as polynomial maps."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toricperm._core.checks import by_name, whole_number
from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath, PandasObject
from toricperm._io.archive import save_archive, storable
from toricperm.combinatorics.posets.poset import Relations, acyclic_graph
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory

if TYPE_CHECKING:
    from toricperm.algebra.ideals.polynomial_ideal import PolynomialIdeal


@storable("bayesian network")
@dataclass(frozen=True, repr=False)
class BayesianNetwork(Summarised):
    """A discrete Bayesian network, as `bayesian_network` makes it.

    Each node takes a state 0, 1, ... from a distribution that depends only on the states of its parents.

    Attributes
    ----------
    nodes : tuple
        The nodes, in the order in which they index the joint probabilities.
    parents : tuple of tuple of int
        The parents of each node, as positions in `nodes`, counted from 0.
    states : tuple of int
        The number of states of each node.

    Examples
    --------
    >>> import toricperm as tp
    >>> list(tp.bayesian_network([("rain", "wet")]).parametrisation().items())[2]
    (p_10, theta_2_0|1*(1 - theta_1_0))
    """

    nodes: tuple[Any, ...]
    parents: tuple[tuple[int, ...], ...]
    states: tuple[int, ...]

    def parametrisation(self) -> dict[Any, Any]:
        """Return each joint probability, such as ``p_011`` for the nodes in their order, as a polynomial.

        The parameter ``theta_2_0|1`` is the chance that the second node is 0 when its parent is 1. The last state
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

    def ideal(
        self,
        backend: str = "auto",
        *,
        threads: int | None = None,
        timeout: float | None = None,
        memory: int | str | None = None,
        executor: Executor | None = None,
        progress: bool | Progress | None = None,
    ) -> PolynomialIdeal:
        """Find all the polynomials in the joint probabilities that vanish on the model.

        Parameters
        ----------
        backend : str
            As for `implicitize`. By default, a decomposable network goes to the toric engine.
        threads, timeout, memory, executor, progress
            Limits on the run; see `markov_basis`.

        Returns
        -------
        PolynomialIdeal
            The ideal, by its reduced Gröbner basis.
        """
        from toricperm.algebra.ideals.implicitization import implicitize

        p = self.parametrisation()
        return implicitize(
            p, backend, threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress
        )

    def save(self, path: FilePath) -> Path:
        """Write the network to `path`, a ``.tpz`` file, and return the file written."""
        return save_archive(self, path)

    def summary(self) -> Summary:
        rows = [
            (str(node), str(states), ", ".join(str(self.nodes[parent]) for parent in parents))
            for node, states, parents in zip(self.nodes[:ROWS_SHOWN], self.states, self.parents, strict=False)
        ]
        title = f"Bayesian network on {len(self.nodes):,} nodes"
        return Summary(title, (), ("node", "states", "parents"), rows, len(self.nodes) - len(rows))


def bayesian_network(
    dag: Relations, states: int | Mapping[Any, int] | PandasObject = 2, nodes: Iterable[Hashable] | None = None
) -> BayesianNetwork:
    """Make the discrete Bayesian network of a directed acyclic graph.

    Parameters
    ----------
    dag : iterable of pairs, or networkx.DiGraph
        The edges, as pairs ``(parent, child)``.
    states : int, dict or pandas.Series
        The number of states of every node, or that of each, by node.
    nodes : iterable, optional
        All the nodes, including any without an edge, in the order in which they are to index the joint probabilities.
        By default they come in the order in which `dag` first names them.

    Returns
    -------
    BayesianNetwork
        The network, which gives its parametrisation and its ideal.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.bayesian_network([("X", "Z"), ("Z", "Y")], states={"X": 2, "Y": 2, "Z": 3})
    Bayesian network on 3 nodes
      node  states  parents
      X          2
      Z          3  X
      Y          2  Z
    """
    graph, _ = acyclic_graph(dag, nodes)
    if not (position := {node: i for i, node in enumerate(graph)}):
        raise InputError("a Bayesian network needs at least one node")
    labelled = hasattr(states, "keys")
    given = by_name(states, list(graph), "the numbers of states", "node") if labelled else [states] * len(graph)
    counts = [
        whole_number(count, f'the number of states of "{node}"') for node, count in zip(graph, given, strict=True)
    ]
    parents = [tuple(sorted(position[parent] for parent in graph.predecessors(node))) for node in graph]
    return BayesianNetwork(tuple(graph), tuple(parents), tuple(counts))
