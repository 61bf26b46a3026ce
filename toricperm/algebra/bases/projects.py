"""The matrix or lattice that a 4ti2 project states."""

from toricperm.algebra.bases.lattice import Lattice
from toricperm.data.matrices import LabelledMatrix
from toricperm.data.readers.projects import Project
from toricperm.errors import InputError


def lattice_or_matrix(project: Project) -> Lattice | LabelledMatrix:
    """Return the lattice of `.lat`, or the matrix if that says the same. The signs are not applied."""
    if project.generators is None:
        assert project.matrix is not None
        return project.matrix
    lattice = Lattice(project.generators)
    return project.matrix if project.matrix is not None and lattice.is_saturated else lattice


def with_signs(project: Project, job: str) -> Lattice | LabelledMatrix:
    """Return the lattice or matrix with its free variables, for a job whose other variables are non-negative."""
    source, signs = lattice_or_matrix(project), project.signs or ()
    if others := set(signs) - {0, 1}:
        raise InputError(
            f"{project.files['.sign']} holds {min(others)}, but {job} takes only 1, or 0 for a free variable"
        )
    if not (free := tuple(column for column, sign in enumerate(signs) if not sign)):
        return source
    return (
        Lattice._of(source._group, source.labels, free) if isinstance(source, Lattice) else Lattice.kernel(source, free)
    )
