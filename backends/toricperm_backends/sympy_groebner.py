"""sympy's Gröbner bases, in a child process, since nothing else can stop them."""

import os
import pickle
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from toricperm_backends import process
from toricperm_backends.budget import Budget
from toricperm_backends.interface import Backend, Generators
from toricperm_backends.polynomials import Polynomial
from toricperm_backends.saturation import GROUNDS, SaturationPlan
from toricperm_backends.sparse_rows import SparseRows

_WORKER = Path(__file__).with_name("sympy_worker.py")


def _call(function: str, arguments: Sequence[Any], budget: Budget) -> Any:
    search_path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path if folder)
    with process.workspace() as folder:
        (folder / "job").write_bytes(pickle.dumps((function, arguments)))
        process.run(
            "sympy", [sys.executable, "-P", str(_WORKER)], folder, budget, {"PYTHONPATH": search_path}
        )
        return pickle.loads((folder / "answer").read_bytes())


class SympyBackend(Backend):
    name = "sympy"
    install_hint = "`pip install sympy`"

    def version(self) -> str | None:
        try:
            return metadata.version("sympy")
        except metadata.PackageNotFoundError:
            return None

    def markov(self, matrix: SparseRows, budget: Budget) -> Generators:
        plan = SaturationPlan.of(matrix)
        found = _call("markov", [plan.variables, plan.steps], budget) if plan.steps else []
        moves = plan.restored(SparseRows.from_dense(found, plan.variables))
        return Generators(moves, complete=True, minimal=False, grounds=GROUNDS)

    def groebner(
        self, matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget
    ) -> SparseRows:
        arguments = [matrix.width, generators.to_dense().tolist(), order.to_dense().tolist()]
        return SparseRows.from_dense(_call("reduced_basis", arguments, budget), matrix.width)

    def eliminate(
        self, polynomials: Sequence[Polynomial], variables: int, eliminated: int, budget: Budget
    ) -> list[Polynomial]:
        """Return the monic reduced grevlex basis of what the ideal holds without its first variables."""
        return list(_call("elimination", [variables, eliminated, list(polynomials)], budget))
