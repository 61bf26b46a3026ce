"""What each program writes for a project: the vectors by suffix, and notes for the user."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from toricperm.algebra.bases.computation import find_markov_basis
from toricperm.algebra.bases.groebner_basis import TermOrder, term_order
from toricperm.algebra.bases.groebner_computation import find_groebner_basis
from toricperm.algebra.bases.integer_program import find_optimum, least_point, normal_forms
from toricperm.algebra.bases.lattice import Lattice, lattice_of
from toricperm.algebra.bases.move_set import MoveSet, require_moves
from toricperm.algebra.bases.projects import Question, groebner_question, markov_question
from toricperm.algebra.bases.truncation import Truncation, by_one_grading
from toricperm.algebra.polyhedra.project_answers import Answer, graver_files, hilbert_files, zsolve_files
from toricperm.data.readers.projects import SUFFIXES, Project
from toricperm.errors import InputError
from toricperm_backends.budget import Budget, OutOfWork, WorkAllowance
from toricperm_backends.linalg.row_order import leading_first
from toricperm_backends.sparse_rows import SparseRows

_WEIGHTS = (".weights", ".weights.max")
# 4ti2's default truncation keeps more moves than the fibre needs. They are found by cutting the whole basis, if that
# takes no more work than this, about half a second. Otherwise the answer holds just the moves that the fibre needs.
_WORK = 10_000_000


def _truncated(
    question: Question, method: str, budget: Budget, job: Callable[[Truncation | None, Budget], MoveSet]
) -> SparseRows:
    truncation = question.truncation
    if truncation is not None and (truncation.point is not None or truncation.rhs is not None):
        if method == "none":
            truncation = None if truncation.weights is None else replace(truncation, point=None, rhs=None)
        elif method == "weight":
            with suppress(OutOfWork):
                return job(by_one_grading(truncation, question.source, budget), WorkAllowance(_WORK, budget)).moves
    return job(truncation, budget).moves


def _order(question: Question, budget: Budget) -> TermOrder:
    cost = question.project.cost
    return term_order("4ti2" if cost is None else cost, None, question.source, budget, "4ti2")


def _markov(project: Project, method: str, budget: Budget) -> Answer:
    question = markov_question(project)
    moves = _truncated(question, method, budget, lambda cut, b: find_markov_basis(question.source, b, truncation=cut))
    return {".mar": moves}, question.notes


def _groebner(project: Project, method: str, budget: Budget) -> Answer:
    question = groebner_question(project)
    job = partial(find_groebner_basis, question.source, _order(question, budget))
    moves = _truncated(question, method, budget, lambda cut, b: job(b, truncation=cut))
    # 4ti2 leaves out the vectors among the free variables, which have no leading term.
    led = lattice_of(question.source)._projection.project(moves).lengths > 0
    return {".gro": moves.take(np.flatnonzero(led))}, question.notes


def _minimize(project: Project, budget: Budget) -> Answer:
    question = Question.of(project, "the cheapest point", (".cost", ".zsol", ".rhs"), (*_WEIGHTS, ".feas"))
    point, rhs = question.fibre
    if (cost := question.project.cost) is None or (point is None and rhs is None):
        raise InputError(f"minimize needs {project.path('.cost')}, and {project.path('.zsol')} or a .rhs")
    best = find_optimum(question.source, cost, point, rhs, budget, "4ti2")
    if best.point is None:
        return {}, [*question.notes, f"the problem is {best.status}"]
    return {".min": SparseRows.from_dense([best.point])}, question.notes


def _normalform(project: Project, budget: Budget) -> Answer:
    question = Question.of(project, "a normal form", (".cost", ".feas", ".gro"), (*_WEIGHTS, ".zsol", ".rhs"))
    lattice, order, points = lattice_of(question.source), _order(question, budget), question.project.points
    if points is None:
        raise InputError(f"normalform needs the points to reduce, in {project.path('.feas')}")
    if (lattice._projection.project(points).values < 0).any():
        raise InputError(f"{project.path('.feas')} holds a negative entry for a variable that is not free")
    if (moves := question.project.groebner) is None:
        least = [least_point(lattice, point, order, budget) for point in points.to_dense()]
        return {".nf": SparseRows.from_dense(least, points.width)}, question.notes
    require_moves(lattice, moves, str(project.path(".gro")))
    listed = np.array(order.variables, np.int64)
    rules = SparseRows.from_dense(moves.to_dense()[:, listed]).without_zero_rows()
    rules = leading_first(rules, order.weights).renumbered(listed, moves.width)
    return {".nf": normal_forms(lattice, rules, points, budget)}, question.notes


def _zbasis(project: Project) -> Answer:
    project, notes = project.honouring("a basis of the kernel", (), [s for s in SUFFIXES if s not in (".mar", ".gro")])
    if project.matrix is None:
        raise InputError(f"zbasis needs a matrix, in {project.path('.mat')}")
    return {".lat": SparseRows.from_dense(Lattice.kernel(project.matrix).basis)}, notes


def answer(program: str, project: Project, truncation: str, budget: Budget) -> Answer:
    """If there is no file to write, the last note says why."""
    match program:
        case "markov" | "groebner":
            return (_markov if program == "markov" else _groebner)(project, truncation, budget)
        case "zbasis":
            return _zbasis(project)
    others = {"graver": graver_files, "hilbert": hilbert_files, "zsolve": zsolve_files}
    return (others | {"minimize": _minimize, "normalform": _normalform})[program](project, budget)


def longest(files: dict[str, SparseRows]) -> SparseRows:
    """Return the vectors, outside the free part, whose absolute values have the largest sum."""
    vectors = SparseRows.stack([rows for suffix, rows in files.items() if suffix != ".zfree"])
    norms = vectors.with_values(abs(vectors.values)).sums()
    return vectors.take(np.flatnonzero(norms == norms.max(initial=0)))
