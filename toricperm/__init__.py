"""Algebraic statistics of rankings and posets: toric ideals, Markov bases, fits and exact tests."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that `import toricperm` loads no heavy library.
_HOMES = {
    "Ballots": "data.ballots",
    "Binomial": "algebra.binomial",
    "ConjunctiveNetwork": "models.conjunctive_network",
    "CouldNotFinish": "errors",
    "Distribution": "models.distribution",
    "Genotypes": "data.genotypes",
    "InputError": "errors",
    "MarkovBasis": "algebra.markov_basis",
    "Ordering": "combinatorics.permutations",
    "Partition": "combinatorics.partitions",
    "Poset": "combinatorics.poset",
    "Ranking": "combinatorics.permutations",
    "Stopped": "errors",
    "TooLarge": "errors",
    "ToricIdeal": "algebra.toric_ideal",
    "ToricModel": "models.toric_model",
    "ToricpermError": "errors",
    "Unsupported": "errors",
    "bayesian_network": "models.bayesian_network",
    "closedness": "algebra.closedness",
    "compare": "inference.comparison",
    "fibre": "algebra.fibres",
    "fit": "inference.fitting",
    "hierarchical_model": "models.hierarchical",
    "implicitize": "algebra.implicitization",
    "intersection": "models.containment",
    "inversion_model": "models.inversions",
    "is_feasible": "algebra.membership",
    "learn_cbn": "inference.cbn.learning",
    "load_basis": "algebra.basis_files",
    "locate": "algebra.membership",
    "markov_basis": "algebra.computation",
    "matrix_model": "models.matrix_model",
    "maximal_representation": "algebra.closedness",
    "minimal_bases": "algebra.minimal_bases",
    "model": "models.catalogue",
    "read_genotypes": "data.genotype_files",
    "read_matrix": "algebra.matrix_files",
    "read_poset": "data.poset_files",
    "read_rankings": "data.ranking_files",
    "reproduce": "theorems.report",
    "table_model": "models.table_model",
    "verify": "algebra.verification",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'toricperm' has no attribute {name!r}")
    return getattr(import_module(f"toricperm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
