"""Macaulay2, as a subprocess. Only numbers go into its scripts, and it never calls 4ti2."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.external import process, python_child
from toricperm_backends.external.saturation import GROUNDS, saturation_plan
from toricperm_backends.interface import Backend, Generators, Polynomial
from toricperm_backends.matrix_text import program_answer
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry

VARIABLE = "TORICPERM_MACAULAY2"
_LIBRARY = Path(__file__).with_name("macaulay2.m2")
_LARGEST_DEGREE = 2**30


def _installed() -> tuple[str, str] | None:
    return process.find_program(VARIABLE, ["M2"], r"^(\d+\.\S+)")


def _literal(value: Any) -> str:
    """Write numbers and nested lists. Sparse rows become lists of {column, value}."""
    if isinstance(value, SparseRows):
        rows = (value.row(index) for index in range(len(value)))
        return _literal([list(zip(columns.tolist(), values.tolist(), strict=True)) for columns, values in rows])
    if isinstance(value, list | tuple):
        return "{" + ",".join(map(_literal, value)) + "}"
    return str(Fraction(value))


def _require_small(degree: int) -> None:
    if degree >= _LARGEST_DEGREE:
        raise Unsupported("the exponents are too large for Macaulay2, which holds them in 32 bits")


def _largest_degree(moves: SparseRows, weight: int) -> int:
    return largest_entry(moves.values) * int(moves.lengths.max(initial=0)) * weight


def _call(function: str, arguments: Sequence[Any], budget: Budget) -> SparseRows:
    """Call a function of macaulay2.m2, which answers with a matrix of integers."""
    found = _installed()
    if found is None:
        raise Unsupported("Macaulay2 was not found")
    script = f"{_LIBRARY.read_text(encoding='utf-8')}\n{function}({', '.join(map(_literal, arguments))});\n"
    with process.workspace() as folder:
        (folder / "job.m2").write_text(script, encoding="utf-8")
        # Only with --script does an error give an exit status that is not 0.
        process.run("Macaulay2", [found[0], "--script", "job.m2"], folder, budget)
        return program_answer("Macaulay2", folder / "answer")


class Macaulay2Backend(Backend):
    name = "macaulay2"
    install_hint = f"`apt install macaulay2`, or see macaulay2.com; set {VARIABLE} to M2 if it is off PATH"

    def version(self) -> str | None:
        found = _installed()
        return found[1] if found else None

    def markov(self, matrix: SparseRows, budget: Budget) -> Generators:
        plan = python_child.stoppably(saturation_plan, matrix, budget)
        moves = SparseRows.from_dense([move for move, _ in plan.steps], plan.variables)
        if len(moves):
            _require_small(_largest_degree(moves, 1))
            moves = _call("markovBasis", [plan.variables, moves, [step[1] for step in plan.steps]], budget)
        return Generators(plan.restored(moves), complete=True, minimal=False, grounds=GROUNDS)

    def groebner(self, matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget) -> SparseRows:
        if not len(generators):
            return generators
        _require_small(_largest_degree(generators, largest_entry(order.column_sums())))
        return _call("reducedBasis", [matrix.width, generators, order.to_dense().tolist()], budget)

    def betti(self, generators: SparseRows, grading: Sequence[int], budget: Budget) -> dict[tuple[int, int], int]:
        _require_small(_largest_degree(generators, max(grading)))
        table = _call("bettiNumbers", [list(grading), generators], budget).to_dense().tolist()
        return {(step, degree): count for step, degree, count in sorted(table)}

    def count_solutions(self, generators: SparseRows, equations: Array, prime: int, budget: Budget) -> int:
        _require_small(_largest_degree(generators, 1))
        arguments = [prime, generators.width, generators, (equations % prime).tolist()]
        return int(_call("solutionCount", arguments, budget).to_dense()[0, 0])

    def eliminate(
        self, polynomials: Sequence[Polynomial], variables: int, eliminated: int, budget: Budget
    ) -> list[Polynomial]:
        terms = [list(polynomial.items()) for polynomial in polynomials]
        _require_small(max((sum(exponents) for listed in terms for exponents, _ in listed), default=0))
        basis: dict[int, Polynomial] = {}
        answer = _call("elimination", [variables, eliminated, terms], budget)
        for index, numerator, denominator, *exponents in answer.to_dense().tolist():
            basis.setdefault(index, {})[tuple(exponents)] = Fraction(numerator, denominator)
        return list(basis.values())
