"""What 4ti2's graver, hilbert and zsolve write for a project: the vectors by suffix, and notes on files set aside."""

from toricperm.algebra.bases.minimal_vectors import MinimalVectors
from toricperm.algebra.polyhedra.diophantine import find_integer_solutions
from toricperm.algebra.polyhedra.graver_basis import find_graver_basis
from toricperm.algebra.polyhedra.hilbert_basis import find_hilbert_basis
from toricperm.algebra.polyhedra.systems import GRAVER, HILBERT, SOLUTIONS, linear_system
from toricperm.data.readers.projects import Project
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import SparseRows

Answer = tuple[dict[str, SparseRows], list[str]]


def _files(suffix: str, basis: MinimalVectors) -> Answer:
    return {suffix: basis.moves} | ({} if basis.free is None else {".zfree": basis.free}), list(basis.notes)


def graver_files(project: Project, budget: Budget) -> Answer:
    return _files(".gra", find_graver_basis(linear_system(project, GRAVER), budget))


def hilbert_files(project: Project, budget: Budget) -> Answer:
    return _files(".hil", find_hilbert_basis(linear_system(project, HILBERT), budget))


def zsolve_files(project: Project, budget: Budget) -> Answer:
    found = find_integer_solutions(linear_system(project, SOLUTIONS), budget)
    files = {".zinhom": found.minimal, ".zhom": found.homogeneous} | ({".zfree": found.free} if len(found.free) else {})
    return {suffix: SparseRows.from_dense(vectors) for suffix, vectors in files.items()}, list(found.notes)
