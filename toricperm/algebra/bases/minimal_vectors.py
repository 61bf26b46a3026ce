"""Graver and Hilbert bases as results. `algebra/polyhedra` computes them."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from toricperm._core.display import ROWS_SHOWN, Summary
from toricperm._core.types import FilePath
from toricperm._core.wording import counted, shortened
from toricperm._io.text_files import file_path
from toricperm.algebra.bases import partial_files
from toricperm.algebra.bases.move_set import MoveSet, saved_as
from toricperm_backends.sparse_rows import SparseRows


def vector_text(vector: list[int]) -> str:
    return shortened(" ".join(map(str, vector)))


@dataclass(frozen=True, repr=False, eq=False)
class MinimalVectors(MoveSet):
    """What a Graver and a Hilbert basis share."""

    _KIND: ClassVar[str]
    _MEMBER: ClassVar[str]

    complete: bool = True
    free: SparseRows | None = None
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def title(self) -> str:
        """One line that says what the moves are."""
        return f"{'' if self.complete else 'INCOMPLETE '}{self._KIND} basis: {counted(len(self), self._MEMBER)}"

    def _facts(self) -> list[tuple[str, str]]:
        facts = super()._facts()
        if self.free is not None:
            facts.append(("free", f"a lattice of rank {len(self.free):,}, any vector of which may be added"))
        return facts + [("note", note) for note in self.notes]

    def to_dict(self) -> dict[str, Any]:
        """Return what is known of the vectors, as the command prints it with ``--json``."""
        free = [] if self.free is None else self.free.to_dense().tolist()
        return super().to_dict() | {"complete": self.complete, "free": free}

    def save(self, path: FilePath) -> Path:
        """Write the vectors in the format that the file's name ends in, and return the file written.

        A basis that is not complete gets ``.partial`` added to the name, and never replaces a larger such file.

        Parameters
        ----------
        path : str or path
            A name in ``.tpz`` keeps everything, so that `load_basis` returns an equal object. `MoveSet.save` lists
            the other formats, of which only ``.json`` also holds `free`.
        """
        if self.complete:
            return self._write(file_path(path))
        return partial_files.write_beside(partial_files.partial_name(file_path(path)), self._write)


@saved_as("Graver basis")
@dataclass(frozen=True, repr=False, eq=False)
class GraverBasis(MinimalVectors):
    """The kernel vectors, up to sign, that are no sum of two others in their orthant.

    `graver_basis` returns one. It is a sequence of `Binomial`, with the members of a `MoveSet`.

    Attributes
    ----------
    complete : bool
        False for what a stopped run had found. Each of those moves is in the basis.
    free : SparseRows or None
        A basis of the solutions that are 0 outside the free variables, if there are any.
    notes : tuple of str
        The files of a project that were set aside.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.graver_basis([[1, 2, 3]]).degrees
    {2: 2, 3: 3}
    """

    _KIND, _MEMBER = "Graver", "move"


@saved_as("Hilbert basis")
@dataclass(frozen=True, repr=False, eq=False)
class HilbertBasis(MinimalVectors):
    """The solutions of a homogeneous system that are no sum of two others. Every solution is a sum of these.

    `hilbert_basis` returns one. It has the members of a `MoveSet`, and `to_array` gives one vector a row.

    Attributes
    ----------
    complete : bool
        False for what a stopped run had found. Each of those vectors is in the basis.
    free : SparseRows or None
        A basis of the solutions whose negatives are solutions too, through free variables, if there are any.
    notes : tuple of str
        The files of a project that were set aside.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.hilbert_basis([[1, 1, -2]]).to_array().tolist()
    [[2, 0, 1], [1, 1, 1], [0, 2, 1]]
    """

    _KIND, _MEMBER = "Hilbert", "vector"

    def summary(self) -> Summary:
        """Return what the vectors print."""
        rows = [[vector_text(row)] for row in next(self.moves.pieces()).to_dense()[:ROWS_SHOWN].tolist()]
        facts = self._facts()
        if self.complete and not len(self) and self.free is None and self.design is not None:
            facts.append(("hint", "only 0 solves A x = 0; toricperm.normality has the cone over the columns"))
        return Summary(self.title, facts, rows=rows, omitted=len(self) - len(rows))

    def _repr_html_(self) -> str:
        return self.summary().html()
