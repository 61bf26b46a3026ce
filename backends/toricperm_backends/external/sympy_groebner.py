"""sympy's Gröbner bases, as a backend."""

from collections.abc import Sequence
from importlib import metadata
from typing import Any

from toricperm_backends.budget import Budget
from toricperm_backends.external import python_child
from toricperm_backends.external.saturation import GROUNDS, saturation_plan
from toricperm_backends.interface import Backend, Generators, Polynomial
from toricperm_backends.sparse_rows import SparseRows


def _call(function: str, arguments: Sequence[Any], budget: Budget) -> Any:
    return python_child.call("sympy", "toricperm_backends.external.sympy_worker", function, arguments, budget)


class SympyBackend(Backend):
    name = "sympy"
    install_hint = "`pip install sympy`"

    def version(self) -> str | None:
        try:
            return metadata.version("sympy")
        except metadata.PackageNotFoundError:
            return None

    def markov(self, matrix: SparseRows, budget: Budget) -> Generators:
        plan = python_child.stoppably(saturation_plan, matrix, budget)
        found = _call("markov", [plan.variables, plan.steps], budget) if plan.steps else []
        moves = plan.restored(SparseRows.from_dense(found, plan.variables))
        return Generators(moves, complete=True, minimal=False, grounds=GROUNDS)

    def groebner(self, matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget) -> SparseRows:
        arguments = [matrix.width, generators.to_dense().tolist(), order.to_dense().tolist()]
        return SparseRows.from_dense(_call("reduced_basis", arguments, budget), matrix.width)

    def eliminate(
        self, polynomials: Sequence[Polynomial], variables: int, eliminated: int, budget: Budget
    ) -> list[Polynomial]:
        return list(_call("elimination", [variables, eliminated, list(polynomials)], budget))
