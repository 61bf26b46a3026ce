"""The public functions and classes, from which the reference is built and which tests/test_api.py checks."""

import inspect
from importlib import import_module

# Beside the package itself, whose names are in its stub: the modules that the manual tells a user to import.
MODULES = [
    "toricperm",
    "toricperm.algebra.closedness",
    "toricperm.combinatorics.inversions",
    "toricperm.combinatorics.partitions",
    "toricperm.combinatorics.posets.catalogue",
    "toricperm.inference.l_estimate",
    "toricperm.models.bi_l_parameters",
    "toricperm.models.containment",
    "toricperm.models.decomposability",
    "toricperm.models.relabelling",
    "toricperm.models.theorem_moves",
]


def public_objects() -> dict[str, object]:
    """Return each function and class by its full name. One that has two names goes by its name in the package.

    A module offers its `__all__` or, without one, all that it defines under a name that is not private.
    """
    found = {}
    for module in map(import_module, MODULES):
        defined = [name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        for name in getattr(module, "__all__", defined):
            value = getattr(module, name)
            if not name.startswith("_") and (inspect.isclass(value) or inspect.isroutine(value)):
                found.setdefault(value, f"{module.__name__}.{name}")
    return {name: value for value, name in found.items()}
