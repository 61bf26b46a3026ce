"""Undirected graphs from edges, and trees from Newick text."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from toricperm._core.checks import as_list, in_order, is_frame
from toricperm.errors import InputError

if TYPE_CHECKING:
    import networkx

_NEWICK_TOKEN = re.compile(r"[(),]|'(?:[^']|'')*'|[^\s(),:;'\[\]]+|\S")


def undirected_graph(edges: Any, nodes: Iterable[Hashable] | None) -> networkx.Graph:
    """Return a simple graph with at least one edge, and its nodes in the order of `nodes`."""
    import networkx

    graph, listed = networkx.Graph(), [] if nodes is None else in_order(nodes, "the nodes")
    others = []
    if isinstance(edges, networkx.Graph):
        if edges.is_directed():
            raise InputError("the edges have directions, which this model cannot use; pass graph.to_undirected()")
        others, edges = list(edges), list(edges.edges())
    pairs = as_list(edges.to_numpy() if is_frame(edges) else edges, "the edges")
    pairs = [pair.tolist() if hasattr(pair, "tolist") else pair for pair in pairs]
    for pair in pairs:
        if not isinstance(pair, tuple | list | set | frozenset) or len(pair) != 2:
            raise InputError(f"an edge is a pair of nodes, not {pair!r:.60}")
    try:
        graph.add_nodes_from((node, {}) for node in (*listed, *others))
        graph.add_edges_from(map(tuple, pairs))
    except (TypeError, ValueError):
        raise InputError("a node must be a name, a number or a tuple") from None
    if len(set(map(str, graph))) < len(graph) or len(set(listed)) < len(listed):
        raise InputError("two nodes have the same name")
    if nodes is not None and len(graph) > len(listed):
        raise InputError(f'the graph has the node "{list(graph)[len(listed)]}", which is not among the nodes given')
    if loops := list(networkx.nodes_with_selfloops(graph)):
        raise InputError(f'an edge joins "{loops[0]}" to itself')
    if not pairs:
        raise InputError("the graph needs at least one edge")
    return graph


def newick_tree(text: str) -> networkx.Graph:
    """Return the tree with its leaves by name, in the order of the text. Inner nodes are numbered."""
    import networkx

    tree, open_nodes, wants_node = networkx.Graph(), list[int](), True
    for token in _NEWICK_TOKEN.findall(text.strip().removesuffix(";")):
        is_name = token not in "(),:;'[]" or len(token) > 1
        if token in (":", "[") or (is_name and not wants_node):
            raise InputError("the tree has branch lengths, comments or inner names, which the model cannot use")
        if wants_node != (is_name or token == "(") or not (is_name or token in "(),") or (tree and not open_nodes):
            raise InputError(f'the tree is not Newick text such as "((a,b),c);": it has a stray "{token}"')
        if wants_node:
            node = len(tree) if token == "(" else token[1:-1].replace("''", "'") if token[0] == "'" else token
            if node in tree:
                raise InputError(f'the tree names the leaf "{node}" twice')
            tree.add_node(node)
            tree.add_edges_from((parent, node) for parent in open_nodes[-1:])
            open_nodes += [len(tree) - 1] * (token == "(")
        elif token == ")":
            open_nodes.pop()
        wants_node = token in ("(", ",")
    if open_nodes or 0 not in tree or tree.degree[0] < 2:
        raise InputError(
            'the tree is not Newick text such as "((a,b),c);": it needs closed brackets around two branches'
        )
    return tree
