"""What a 4ti2 project asks of a Markov or Gröbner basis."""

from dataclasses import dataclass

from toricperm.algebra.bases.lattice import Lattice
from toricperm.algebra.bases.truncation import Truncation
from toricperm.data.matrices import LabelledMatrix
from toricperm.data.readers.projects import Project
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array

_TRUNCATING = (".weights", ".weights.max", ".zsol", ".rhs")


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


@dataclass(frozen=True)
class Question:
    """`project` holds only the files that count, and `notes` name those that were set aside."""

    project: Project
    source: Lattice | LabelledMatrix
    notes: list[str]

    @classmethod
    def of(cls, project: Project, job: str, used: tuple[str, ...], set_aside: tuple[str, ...]) -> "Question":
        project, notes = project.honouring(job, (".sign", *used), set_aside)
        return cls(project, with_signs(project, job), notes)

    @property
    def truncation(self) -> Truncation | None:
        weights, limits = self.project.weights or (None, None)
        point, rhs = self.fibre
        if weights is None and point is None and (rhs is None or not rhs.any()):
            return None
        return Truncation(weights, limits, point, rhs if rhs is not None and rhs.any() else None)

    @property
    def fibre(self) -> tuple[Array | None, Array | None]:
        """The point of `.zsol`, or else the right-hand side of `.rhs`. If there are both, they must agree."""
        project = self.project
        if (point := project.solution) is None:
            return None, project.rhs
        if project.rhs is not None and project.matrix and (project.matrix.numbers.dot(point) != project.rhs).any():
            raise InputError(f"{project.files['.zsol']} is no solution for {project.files['.rhs']}; move one away")
        return point, None


def markov_question(project: Project) -> Question:
    return Question.of(project, "a Markov basis", _TRUNCATING, (".cost", ".feas"))


def groebner_question(project: Project) -> Question:
    return Question.of(project, "a Gröbner basis", (".cost", *_TRUNCATING), (".feas", ".mar"))
