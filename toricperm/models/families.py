"""Toric models from the literature, made from their usual descriptions: cuts, trees and Markov chains."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import product
from math import prod
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.checks import in_order, whole_number
from toricperm._core.types import NetworkxGraph
from toricperm._core.wording import format_count, listing
from toricperm.data.readers.graphs import newick_tree, undirected_graph
from toricperm.errors import InputError
from toricperm.models.matrix_model import MatrixModel, matrix_model
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, SparseRows

if TYPE_CHECKING:
    import networkx

Edges = Iterable[Sequence[Hashable]] | NetworkxGraph

# Each has the orders of its group, a letter for each element, and the parameter that each element has on an edge.
_NAMED_GROUPS = {
    "cfn": ((2,), "01", ("0", "1")),
    "jukes-cantor": ((2, 2), "ACGT", ("A", "CGT", "CGT", "CGT")),
    "kimura-2": ((2, 2), "ACGT", ("A", "CT", "G", "CT")),
    "kimura-3": ((2, 2), "ACGT", ("A", "C", "G", "T")),
}


def _separator(names: Iterable[Any]) -> str:
    return "" if all(len(str(name)) == 1 for name in names) else ","


def _words(letters: int, length: int, statistics: int) -> Array:
    """List all words in lexicographic order, one a row, if a model with so many statistics for each can fit."""
    count = letters ** min(length, 200)
    size = format_count(count) if length <= 200 else "too many"
    require_memory(count * (200 + 16 * length + 64 * statistics), f"a model with {size} outcomes")
    return np.arange(count)[:, None] // letters ** np.arange(length)[::-1] % letters


def _counting(rows: Array, outcomes: Sequence[str], statistics: Sequence[str], name: str) -> MatrixModel:
    """Return the model in which outcome j adds 1 to each statistic of `rows[j]`."""
    columns = np.repeat(np.arange(len(rows)), rows.shape[1])
    matrix = SparseRows.from_entries(rows.ravel(), columns, np.ones_like(columns), (len(statistics), len(rows)))
    return matrix_model(matrix, outcomes, statistics, name)


def cut_model(graph: Edges, nodes: Iterable[Hashable] | None = None) -> MatrixModel:
    """Return the model whose toric ideal is the cut ideal of a graph.

    An outcome divides the nodes into two sets, of which one may be empty. Each edge has two statistics, which say
    whether it is cut or kept.

    Parameters
    ----------
    graph : iterable of pairs, or networkx.Graph
        The edges.
    nodes : iterable, optional
        All the nodes, including any without an edge, in the order in which outcomes are to name them. By default
        they come in the order in which `graph` first names them.

    Returns
    -------
    MatrixModel
        It has 2^(n - 1) outcomes, such as ``13|24``.

    Examples
    --------
    >>> import toricperm as tp
    >>> list(tp.cut_model([(1, 2), (2, 3)]).markov_basis())
    [x[123|]*x[13|2] - x[12|3]*x[1|23]]
    """
    network = undirected_graph(graph, nodes)
    position, joined = {node: k for k, node in enumerate(network)}, _separator(network).join
    edges = np.array([(position[a], position[b]) for a, b in network.edges])
    sides = np.pad(_words(2, len(position) - 1, len(edges)), ((0, 0), (1, 0)))
    outcomes = [
        "|".join(joined(str(node) for node, side in zip(network, row, strict=True) if side == k) for k in (0, 1))
        for row in sides.tolist()
    ]
    statistics = [f"{a}-{b} {state}" for a, b in network.edges for state in ("cut", "kept")]
    kept = sides[:, edges[:, 0]] == sides[:, edges[:, 1]]
    return _counting(2 * np.arange(len(edges)) + kept, outcomes, statistics, "cuts")


def _group(group: Any) -> tuple[Sequence[int], Sequence[str], Sequence[str]]:
    if isinstance(group, str):
        if group.lower() not in _NAMED_GROUPS:
            raise InputError(f'there is no model "{group}"; give the orders of a group, or {listing(_NAMED_GROUPS)}')
        return _NAMED_GROUPS[group.lower()]
    listed = [group] if isinstance(group, Integral) else in_order(group, "the orders of the group")
    if not (orders := [whole_number(order, "the order of a cyclic group", 2) for order in listed]):
        raise InputError("the group needs at least one cyclic factor")
    require_memory(200 * prod(orders) ** 2, f"a model of a group with {format_count(prod(orders))} elements")
    names = [("" if max(orders) <= 10 else ".").join(map(str, each)) for each in product(*map(range, orders))]
    return orders, names, names


def _leaves_below(tree: networkx.Graph, leaves: Sequence[Hashable]) -> list[list[int]]:
    """Return for each edge the positions of the leaves that it parts from the last one."""
    import networkx

    below = {node: [k] for k, node in enumerate(leaves)}
    edges = list(networkx.bfs_edges(tree, leaves[-1]))[::-1]
    for parent, child in edges[:-1]:
        below.setdefault(parent, []).extend(below[child])
    # The two edges at a node of degree 2 part the leaves alike, and count as one.
    return sorted(map(list, {tuple(sorted(below[child])) for _, child in edges}), key=lambda side: (len(side), side))


def group_based_model(
    tree: Edges | str, group: int | Sequence[int] | str = "cfn", nodes: Iterable[Hashable] | None = None
) -> MatrixModel:
    """Return a group-based model of evolution on a tree, in the Fourier coordinates in which it is toric.

    An outcome gives each leaf an element of the group, such that they add up to 0. Each edge has a statistic for each
    value of the sum over the leaves on one side of it. The toric ideal holds the phylogenetic invariants. Counts of
    site patterns are not in these coordinates, so the model is not one to fit to them.

    Parameters
    ----------
    tree : str, iterable of pairs, or networkx.Graph
        Newick text without branch lengths, such as ``"((a,b),(c,d));"``, or the edges. The tree has no root.
    group : int, list of int or str
        The orders of the cyclic factors of an abelian group; or ``"cfn"`` (the binary model), ``"jukes-cantor"``,
        ``"kimura-2"`` or ``"kimura-3"``. The last three write 00, 01, 10 and 11 as A, C, G and T.
    nodes : iterable, optional
        The leaves, in the order in which outcomes are to list them. By default it is that of `tree`.

    Returns
    -------
    MatrixModel
        The model. Where elements share a parameter, some columns are equal, and give moves of degree 1.

    Examples
    --------
    >>> import toricperm as tp
    >>> list(tp.group_based_model("((a,b),(c,d));").markov_basis())
    [x[0000]*x[1111] - x[0011]*x[1100], x[0101]*x[1010] - x[0110]*x[1001]]
    """
    import networkx

    graph = newick_tree(tree) if isinstance(tree, str) else undirected_graph(tree, None)
    if not networkx.is_tree(graph):
        raise InputError(
            f"the graph is no tree, as it {'has a cycle' if networkx.is_connected(graph) else 'falls apart'}"
        )
    leaves = [node for node in graph if graph.degree[node] == 1]
    if nodes is not None:
        by_name, wanted = {str(leaf): leaf for leaf in leaves}, list(map(str, in_order(nodes, "the nodes")))
        if sorted(wanted) != sorted(by_name):
            raise InputError(f"the nodes must be the leaves {listing(leaves)}, each once")
        leaves = [by_name[name] for name in wanted]
    (orders, elements, parameter_of), sides = _group(group), _leaves_below(graph, leaves)
    words, parameters = _words(len(elements), len(leaves) - 1, len(sides)), list(dict.fromkeys(parameter_of))
    digits = np.array(np.unravel_index(words, orders))

    def element(sums: Array) -> Array:
        return np.asarray(np.ravel_multi_index(tuple(sums), orders, mode="wrap"))

    words = np.column_stack([words, element(-digits.sum(axis=2))])
    numbers = np.array([parameters.index(each) for each in parameter_of])
    rows = [k * len(parameters) + numbers[element(digits[:, :, side].sum(axis=2))] for k, side in enumerate(sides)]
    outcomes = [_separator(elements).join(elements[k] for k in word) for word in words.tolist()]
    statistics = [f"{'+'.join(str(leaves[k]) for k in side)} = {each}" for side in sides for each in parameters]
    return _counting(np.column_stack(rows), outcomes, statistics, "group-based")


def markov_chain_model(
    states: int | Sequence[Hashable], length: int, *, initial: bool = True, loops: bool = True
) -> MatrixModel:
    """Return the toric homogeneous Markov chain model.

    An outcome is a path of states, and a statistic counts the steps from one state to another. Unlike the chances of
    a Markov chain, the parameters of the steps from one state need not add up to 1.

    Parameters
    ----------
    states : int or list
        The number of states, which are then called 1, 2 and so on, or their names.
    length : int
        The number of states in a path.
    initial : bool
        Whether the first state has parameters of its own.
    loops : bool
        Whether a state may follow itself.

    Returns
    -------
    MatrixModel
        The model, with the paths in lexicographic order.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.markov_chain_model("ab", 3).statistics
    ('a to a', 'a to b', 'b to a', 'b to b', 'starts at a', 'starts at b')
    """
    if isinstance(states, Integral):
        names: Sequence[Any] = range(1, whole_number(states, "the number of states", 2) + 1)
    elif len(names := in_order(states, "the states")) < 2 or len(set(map(str, names))) < len(names):
        raise InputError("a Markov chain needs at least two states, and a different name for each")
    size, length = len(names), whole_number(length, "the length of a path", 2)
    choices = size - (not loops)
    require_memory(size * 200 * length * choices ** min(length - 1, 200), f"the paths of {length:,} states")
    steps = _words(choices, length - 1, length * size)
    paths = np.column_stack([np.repeat(np.arange(size), len(steps)), np.tile(steps, (size, 1))])
    for k in range(0 if loops else length - 1):
        paths[:, k + 1] += paths[:, k + 1] >= paths[:, k]
    before, after = paths[:, :-1], paths[:, 1:]
    rows = before * choices + after - (not loops) * (after > before)
    statistics = [f"{a} to {b}" for a, b in product(names, repeat=2) if loops or a != b]
    if initial:
        rows = np.column_stack([rows, len(statistics) + paths[:, 0]])
        statistics += [f"starts at {name}" for name in names]
    joined = _separator(names).join
    return _counting(rows, [joined(str(names[k]) for k in path) for path in paths.tolist()], statistics, "Markov chain")
