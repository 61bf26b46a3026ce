"""Theorems 3.1 and 3.2 of Csiszár's thesis, on McCullagh's inversions."""

import networkx

from toricperm.combinatorics.inversions import homing_graph
from toricperm.models.inversions import inversion_model
from toricperm.theorems.statement import THESIS_SIZES, Finding, Statement
from toricperm_backends.budget import Budget


def check_identifiability(n: int, budget: Budget) -> Finding:
    found = inversion_model(n, order=n - 1).identifiability()
    return Finding(
        bool(found),
        "the exact rank of all inversions and the constant together; independent rows settle every subset",
        f"{found.parameters + 1:,} rows of rank {found.free_parameters + 1:,}",
    )


def check_acyclicity(n: int, budget: Budget) -> Finding:
    graph = homing_graph(n)
    computed = f"a topological sort of G_H, with {len(graph):,} nodes and {graph.number_of_edges():,} edges"
    if not networkx.is_directed_acyclic_graph(graph):
        return Finding(False, computed, "a cycle: " + " ".join(str(a) for a, _ in networkx.find_cycle(graph)))
    return Finding(True, computed, f"no cycle; the longest path has {networkx.dag_longest_path_length(graph)} edges")


STATEMENTS = (
    Statement("3.1", "Every model of inversions is identifiable", THESIS_SIZES, check_identifiability, 2),
    Statement("3.2", "The graph G_H has no directed cycle", THESIS_SIZES, check_acyclicity, 2),
)
