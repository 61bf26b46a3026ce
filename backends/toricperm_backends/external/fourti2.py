"""4ti2, as a subprocess."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.external import process, python_child
from toricperm_backends.interface import Backend, Generators
from toricperm_backends.linalg import lattice
from toricperm_backends.linalg.term_orders import leading_first
from toricperm_backends.matrix_text import parse_matrix, write_matrix
from toricperm_backends.sparse_rows import SparseRows, largest_entry

VARIABLE = "TORICPERM_4TI2"
_MARKOV_NAMES = ("4ti2-markov", "4ti2_markov", "markov")
# Each program's output file, and its word for arbitrary precision.
_PROGRAMS = {"markov": ("mar", "arb"), "groebner": ("gro", "arb"), "graver": ("gra", "gmp")}
# 64 bits are several times faster, but overflow without an error, so they get only the smallest entries.
_SMALL_ENTRY = 16


def _installed() -> tuple[str, str] | None:
    return process.find_program(VARIABLE, _MARKOV_NAMES, r"4ti2 version (\S+)")


class FourTi2Backend(Backend):
    name = "4ti2"
    install_hint = (
        f"`apt install 4ti2` or `conda install -c conda-forge 4ti2`; set {VARIABLE} to its folder if off PATH"
    )

    def version(self) -> str | None:
        found = _installed()
        return found[1] if found else None

    def markov(self, matrix: SparseRows, budget: Budget) -> Generators:
        moves = self._solve("markov", matrix, {}, budget)
        # Its basis has repeats for zero columns, and need not be minimal without a positive grading.
        return Generators(moves, complete=True, minimal=False, grounds="4ti2's markov ran to its end")

    def groebner(self, matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget) -> SparseRows:
        if not len(generators):
            return generators
        # 4ti2 breaks ties in its own way, so leave it none.
        width, steps = matrix.width, np.arange(matrix.width)
        reverse = SparseRows.from_entries(steps, steps[::-1], np.full(width, -1), (width, width))
        cost = SparseRows.stack([order, reverse])
        return leading_first(self._solve("groebner", matrix, {"mar": generators, "cost": cost}, budget), order)

    def graver(self, matrix: SparseRows, budget: Budget) -> SparseRows:
        """Return one of each pair of opposite kernel vectors that are minimal in their orthant."""
        return self._solve("graver", matrix, {}, budget)

    def _solve(self, program: str, matrix: SparseRows, extras: Mapping[str, SparseRows], budget: Budget) -> SparseRows:
        found = _installed()
        if found is None:
            raise Unsupported("4ti2 was not found")
        markov = Path(found[0])
        path = markov.with_name(markov.name.replace("markov", program))
        kernel = python_child.stoppably(lattice.kernel_basis, matrix, budget)
        if not len(kernel):
            return kernel
        # 4ti2 cannot read a matrix without rows.
        inputs = {"mat": matrix if len(matrix) else SparseRows.from_dense([[0] * matrix.width]), **extras}
        result, arbitrary = _PROGRAMS[program]
        if all(largest_entry(rows.values) <= _SMALL_ENTRY for rows in (kernel, *inputs.values())):
            with suppress(process.ProgramFailed):
                return _run(path, "64", inputs, result, budget)
        return _run(path, arbitrary, inputs, result, budget)


def _spans_kernel(matrix: SparseRows, moves: SparseRows) -> bool:
    """Whether the moves generate the integer kernel as a group. The first few usually do."""
    wanted = lattice.hermite_form(lattice.kernel_basis(matrix).to_dense())
    spanned = wanted[:0]
    for first in range(0, len(moves), matrix.width):
        more = moves.take(np.arange(first, min(first + matrix.width, len(moves))))
        spanned = lattice.hermite_form(np.vstack([spanned, more.to_dense()]))
        if np.array_equal(spanned, wanted):
            return True
    return False


def _run(program: Path, precision: str, inputs: Mapping[str, SparseRows], result: str, budget: Budget) -> SparseRows:
    with process.workspace() as folder:
        for suffix, rows in inputs.items():
            write_matrix(rows, folder / f"job.{suffix}")
        # The launcher quotes no argument, so it gets a plain name; and -q would hide the warning of overflow.
        printed = process.run("4ti2", [str(program), "-p", precision, "job"], folder, budget)
        try:
            moves = parse_matrix(folder / f"job.{result}")
        except (OSError, ValueError):
            raise process.ProgramFailed("4ti2 ended without writing its answer") from None
    matrix = inputs["mat"]
    # Some builds always say that they lack "overflow detection", which is no report of one.
    if precision == "64" and re.search("overflow(?! detection)|precision exceeded", printed, re.IGNORECASE):
        raise process.ProgramFailed("4ti2 overflowed")
    if not (
        moves.width == matrix.width
        and lattice.in_kernel(matrix, moves).all()
        and (matrix.width > python_child.QUICK_WIDTH or _spans_kernel(matrix, moves))
    ):
        raise process.ProgramFailed("4ti2 gave a wrong answer: its moves do not generate the matrix's kernel")
    return moves
