"""Minimal vectors by 4ti2's zsolve, which is also the program behind its graver and hilbert."""

from pathlib import Path

import numpy as np

from toricperm_backends.box import Box
from toricperm_backends.budget import Budget
from toricperm_backends.external import process
from toricperm_backends.linalg.lattice import hermite_form
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.linalg.row_space import exact_product, exact_solution
from toricperm_backends.matrix_text import program_answer, write_matrix
from toricperm_backends.sparse_rows import SparseRows, exact_array


def minimal_vectors(markov: Path, basis: SparseRows, box: Box, budget: Budget) -> SparseRows:
    """Do what `Backend.minimal_vectors` defines, with the zsolve beside this markov. It gets no free column."""
    order = np.argsort(box.free, kind="stable")
    compared, form = order[: box.free.count(False)], hermite_form(basis.to_dense()[:, order])
    form = form[form[:, : len(compared)].any(axis=1)]
    if not len(form):
        return SparseRows.empty(box.width)
    lower, upper = ([bounds[column] for column in compared] for bounds in (box.lower, box.upper))
    signs = [1 if low == 0 else -1 if high == 0 else 2 for low, high in zip(lower, upper, strict=True)]
    with process.workspace() as folder:
        write_matrix(SparseRows.from_dense(form[:, : len(compared)]), folder / "job.lat")
        for suffix, row in ("sign", signs), ("lb", lower), ("ub", upper):
            words = " ".join("*" if entry is None else str(entry) for entry in row)
            (folder / f"job.{suffix}").write_text(f"1 {len(row)}\n{words}\n")
        program = markov.with_name(markov.name.replace("markov", "zsolve"))
        process.run("4ti2", [str(program), "-p", "gmp", "job"], folder, budget)
        found = program_answer("4ti2", folder / "job.zhom")
    if found.width != len(compared):
        raise process.ProgramFailed("4ti2 gave a wrong answer: its vectors have the wrong length")
    if len(compared) < box.width:
        pivots = (form != 0).argmax(axis=1)
        coordinates, denominator = exact_solution(form[:, pivots], found.to_dense()[:, pivots])
        lifted = exact_array(exact_product(coordinates, form).astype(object) // denominator)
        found = SparseRows.from_dense(lifted).renumbered(order)
    return tidy(found, budget) if box.is_symmetric else found
