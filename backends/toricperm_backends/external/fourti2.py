"""4ti2, as a subprocess.

It always runs in arbitrary precision. Its integers of fixed size overflow without an error, nothing bounds the
numbers that it meets on the way, and no quick check would notice a move that an overflow had lost.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from toricperm_backends.box import Box
from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.external import process, python_child, zsolve
from toricperm_backends.interface import Backend, Generators
from toricperm_backends.linalg import lattice
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.matrix_text import program_answer, write_matrix
from toricperm_backends.sparse_rows import SparseRows

VARIABLE = "TORICPERM_4TI2"
_MARKOV_NAMES = ("4ti2-markov", "4ti2_markov", "markov")
# Each program's output file, and its word for arbitrary precision.
_PROGRAMS = {"markov": ("mar", "arb"), "groebner": ("gro", "arb")}


def _installed() -> tuple[str, str] | None:
    return process.find_program(VARIABLE, _MARKOV_NAMES, r"4ti2 version (\S+)")


def real_program(name: str) -> Path | None:
    """Return one of the programs of the installed 4ti2, which is never a launcher of ours."""
    if (found := _installed()) is None:
        return None
    markov = Path(found[0])
    path = markov.with_name(markov.name.replace("markov", name))
    return path if path.is_file() and not process.is_launcher(path) else None


class FourTi2Backend(Backend):
    name = "4ti2"
    install_hint = (
        f"`apt install 4ti2` or `conda install -c conda-forge 4ti2`; set {VARIABLE} to its folder if off PATH"
    )

    def version(self) -> str | None:
        found = _installed()
        return found[1] if found else None

    def markov(self, matrix: SparseRows, budget: Budget) -> Generators:
        moves = _solve("markov", matrix, {}, budget)
        # Its basis has repeats for zero columns, and need not be minimal without a positive grading.
        grounds = "4ti2's markov ran to its end, in arbitrary precision"
        return Generators(moves, complete=True, minimal=False, grounds=grounds)

    def groebner(self, matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget) -> SparseRows:
        # 4ti2 breaks ties in its own way, so leave it none.
        width, steps = matrix.width, np.arange(matrix.width)
        reverse = SparseRows.from_entries(steps, steps[::-1], np.full(width, -1), (width, width))
        # The generators may be those of a lattice that is smaller than the kernel.
        basis = SparseRows.from_dense(Sublattice.generated_by(generators, budget).basis)
        files = {"lat": basis, "mar": generators, "cost": SparseRows.stack([order, reverse])}
        return _solve("groebner", matrix, files, budget)

    def minimal_vectors(self, basis: SparseRows, box: Box, budget: Budget) -> SparseRows:
        if (found := _installed()) is None:
            raise Unsupported("4ti2 was not found")
        return zsolve.minimal_vectors(Path(found[0]), basis, box, budget)


def _solve(program: str, matrix: SparseRows, extras: Mapping[str, SparseRows], budget: Budget) -> SparseRows:
    found = _installed()
    if found is None:
        raise Unsupported("4ti2 was not found")
    markov, (result, arbitrary) = Path(found[0]), _PROGRAMS[program]
    kernel = extras["lat"] if "lat" in extras else python_child.stoppably(lattice.kernel_basis, matrix, budget)
    if not len(kernel):
        return kernel
    # 4ti2 cannot read a matrix without rows.
    inputs = {"mat": matrix if len(matrix) else SparseRows.from_dense([[0] * matrix.width]), **extras}
    with process.workspace() as folder:
        for suffix, rows in inputs.items():
            write_matrix(rows, folder / f"job.{suffix}")
        # The launcher quotes no argument, so it gets a plain name.
        command = [str(markov.with_name(markov.name.replace("markov", program))), "-p", arbitrary, "job"]
        process.run("4ti2", command, folder, budget)
        moves = program_answer("4ti2", folder / f"job.{result}")
    if moves.width != matrix.width or (matrix.width <= python_child.QUICK_WIDTH and not _spans(moves, kernel)):
        raise process.ProgramFailed("4ti2 gave a wrong answer: its moves do not generate the matrix's kernel")
    return moves


def _spans(moves: SparseRows, kernel: SparseRows) -> bool:
    """Whether the moves generate the integer kernel as a group. The first few usually do."""
    wanted = lattice.hermite_form(kernel.to_dense())
    spanned = wanted[:0]
    for first in range(0, len(moves), moves.width):
        more = moves.take(np.arange(first, min(first + moves.width, len(moves))))
        spanned = lattice.hermite_form(np.vstack([spanned, more.to_dense()]))
        if np.array_equal(spanned, wanted):
            return True
    return False
