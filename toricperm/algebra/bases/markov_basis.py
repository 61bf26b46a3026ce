"""A Markov basis, with what is known of it and why."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import counted
from toricperm._io.text_files import file_path
from toricperm.algebra.bases import partial_files
from toricperm.algebra.bases.classes import BasisClasses
from toricperm.algebra.bases.move_set import MoveSet, saved_as
from toricperm.errors import InputError
from toricperm_backends.budget import Budget
from toricperm_backends.canonical import extended_moves
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.linalg.row_order import positions_in, tidy
from toricperm_backends.sparse_rows import Array, SparseRows

_WEIGHTS_SHOWN = 30


@saved_as("Markov basis")
@dataclass(frozen=True, repr=False, eq=False)
class MarkovBasis(MoveSet):
    """Moves in the kernel of a matrix, with a record of whether they are proved to connect every fibre.

    `markov_basis` and `load_basis` return one. It is a sequence of `Binomial`, with the members of a `MoveSet`.

    Attributes
    ----------
    complete : bool
        Whether the moves are proved to be a Markov basis.
    minimal : bool
        Whether it is proved that none of them can be dropped.
    grounds : str
        The proof, or how far the moves go.
    max_degree : int or None
        If it is set, the moves are all the minimal generators up to this degree.
    grading : tuple of int or None
        The degree of each variable, to which `max_degree` refers.

    Examples
    --------
    >>> import toricperm as tp
    >>> basis = tp.markov_basis([[1, 1, 1], [0, 1, 2]])
    >>> list(basis), basis.complete, basis.grounds
    ([x[1]*x[3] - x[2]^2], True, 'project-and-lift ran to its end')
    """

    complete: bool
    minimal: bool
    grounds: str
    max_degree: int | None = None
    grading: tuple[int, ...] | None = None

    @property
    def truncated(self) -> bool:
        """Whether the moves are complete only up to `max_degree`."""
        return self.max_degree is not None and not self.complete

    @property
    def title(self) -> str:
        """One line that says what the moves are."""
        size = f"{counted(len(self), 'move')} in {counted(self.moves.width, 'variable')}"
        if self.complete:
            return f"{'Minimal Markov' if self.minimal else 'Markov'} basis: {size}"
        if self.truncated:
            return f"Markov basis TRUNCATED at degree {self.max_degree}: {size}"
        return f"INCOMPLETE or unproved Markov basis: {size}"

    def _grading_text(self) -> str:
        if self.grading is None or set(self.grading) == {1}:
            return "total degree (every variable has degree 1)"
        more = " ..." if len(self.grading) > _WEIGHTS_SHOWN else ""
        return f"the variables have degrees {' '.join(map(str, self.grading[:_WEIGHTS_SHOWN]))}{more}"

    def _facts(self) -> list[tuple[str, str]]:
        facts = [*super()._facts(), ("complete", f"{'yes' if self.complete else 'no'}; {self.grounds}")]
        if self.complete and not len(self) and self.design is not None and len(self.design) > self.design.width:
            facts.append(("hint", "the matrix has more rows than columns; if its rows are the outcomes, transpose it"))
        return [*facts, ("grading", self._grading_text())] if self.truncated else facts

    def _comments(self) -> list[str]:
        return (
            [self.title]
            if self.complete or self.design is None
            else [self.title, partial_files.matrix_mark(self.design)]
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what is known of the moves, as ``toricperm basis --json`` prints it."""
        record: dict[str, Any] = {"size": len(self), "degrees": self.degrees, "backend": self.backend}
        record |= {"complete": self.complete, "minimal": self.minimal, "version": self.version, "grounds": self.grounds}
        if self.truncated:
            record |= {"truncated": True, "max_degree": self.max_degree, "grading": self.grading}
        return record

    def _in_place_of(self, path: Path) -> MarkovBasis | None:
        """Return these moves, or more, if they can replace an earlier file without the loss of its work."""
        moves, proved_to = partial_files.earlier_work(path, self) or (None, 0)
        if moves is None or proved_to > (self.max_degree or 0):
            return None
        if (positions_in(tidy(self.moves), tidy(moves)) >= 0).all():
            return self
        if self.truncated or self.design is None:
            return None
        return replace(self, moves=extended_moves(self.design, moves, self.moves, Budget()))

    def save(self, path: FilePath) -> Path:
        """Write the moves in the format that the file's name ends in, and return the file written.

        A basis that is not complete gets ``.partial`` added to the name, and never costs the work in an earlier
        such file: it is merged into that, or both are kept. A complete basis removes the partial files of its matrix.

        Parameters
        ----------
        path : str or path
            A name in ``.tpz`` keeps everything, so that `load_basis` returns an equal object. `MoveSet.save` lists
            the other formats.
        """
        if self.complete:
            saved = self._write(file_path(path))
            partial_files.remove_stale(saved, self)
            return saved
        name = partial_files.partial_name(file_path(path))
        for file in partial_files.earlier_files(name):
            if (whole := self._in_place_of(file)) is not None:
                return whole._write(file)
        return partial_files.write_beside(name, self._write)

    def classes(
        self,
        *,
        threads: int | None = None,
        timeout: float | None = None,
        memory: int | str | None = None,
        executor: Executor | None = None,
        progress: bool | Progress | None = None,
    ) -> BasisClasses:
        """Return one move of each class under the symmetries of the matrix, and the sizes of the classes.

        The basis must be minimal, and complete at least up to a degree, and its matrix must have a positive grading.

        Parameters
        ----------
        threads, timeout, memory, executor, progress
            Limits on the run; see `markov_basis`.
        """
        with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
            return find_classes(self, budget)


@saved_as("truncated Markov basis")
@dataclass(frozen=True, repr=False, eq=False)
class TruncatedBasis(MarkovBasis):
    """The moves of a minimal Markov basis that the fibres of a `Truncation` need. `scope` names those fibres."""

    scope: str = ""

    @property
    def title(self) -> str:
        """One line that says what the moves are."""
        size = f"{counted(len(self), 'move')} in {counted(self.moves.width, 'variable')}"
        return f"Markov basis TRUNCATED to {self.scope}: {size}"

    def to_dict(self) -> dict[str, Any]:
        """Return what is known of the moves, as ``toricperm basis --json`` prints it."""
        return super().to_dict() | {"truncated": True, "scope": self.scope}

    def _in_place_of(self, path: Path) -> MarkovBasis | None:
        """More moves would no longer be those of the title."""
        return self if super()._in_place_of(path) is self else None


def graded_matrix(basis: MarkovBasis, purpose: str, budget: Budget) -> tuple[SparseRows, Array]:
    """Return the matrix and a positive grading, for work that takes the basis to mark each fibre that needs a move."""
    if basis.lattice is not None:
        raise InputError(f"{purpose} need a matrix, and this basis is of a lattice that no matrix stands for")
    if basis.design is None or not (basis.minimal and (basis.complete or basis.truncated)):
        raise InputError(f"{purpose} need a minimal basis that is complete, or complete up to a degree")
    if (grading := positive_grading(basis.design, budget)) is None:
        raise InputError(f"{purpose} need finite fibres, but the matrix has no positive grading")
    return basis.design, grading


def find_classes(basis: MarkovBasis, budget: Budget) -> BasisClasses:
    """Do what `MarkovBasis.classes` does, within a budget."""
    from toricperm_backends.native.symmetry.classes import move_classes

    found = move_classes(graded_matrix(basis, "symmetry classes", budget)[0], basis.moves, budget)
    counts = (tuple(each.tolist()) for each in (found.sizes, found.fibre_orbits, found.fibres, found.moves_needed))
    sizes, fibre_orbits, fibres, needed = counts
    moves = tuple(replace(basis, moves=found.moves))
    return BasisClasses(basis, moves, sizes, fibre_orbits, fibres, needed, found.group_order)
