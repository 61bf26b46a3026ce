"""Moves from a file, or in any other form, matched to a matrix. `MoveSet.save` writes a file."""

import os
from dataclasses import replace
from typing import Any

import toricperm.algebra.bases.groebner_basis
import toricperm.algebra.bases.minimal_vectors  # noqa: F401 (An archive may hold these.)
from toricperm._core.types import FilePath
from toricperm.algebra.bases.classes import BasisClasses
from toricperm.algebra.bases.formats import read_moves
from toricperm.algebra.bases.lattice import Lattice, columns_of, lattice_of, special_lattice
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.bases.move_set import MoveSet, require_moves
from toricperm.algebra.bases.partial_files import have_one_kernel
from toricperm.algebra.design import Design, LabelledMoves, MatrixOrModel, labelled_moves, matched
from toricperm.data.matrices import LabelledMatrix
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import SparseRows


def _read(path: FilePath) -> MoveSet | BasisClasses | LabelledMatrix:
    if not isinstance(saved := read_moves(path), MoveSet | BasisClasses | LabelledMatrix):
        raise InputError(f"{path} holds a result that is not a basis")
    return saved


def _name_of(given: Any) -> str:
    return f"the moves in {os.fspath(given)}" if isinstance(given, str | os.PathLike) else "the moves given"


def _matched(given: Any, source: Design, what: str) -> LabelledMoves:
    given = given.basis if isinstance(given, BasisClasses) else given
    return matched(labelled_moves(given, source.design.width, what), source.outcomes, what)


def given_moves(given: Any, source: Design) -> LabelledMoves:
    """Take a basis, binomials, an array or a file's name, and put the columns in the matrix's order."""
    return _matched(_read(given) if isinstance(given, str | os.PathLike) else given, source, _name_of(given))


def moves_from(given: Any, matrix: MatrixOrModel) -> SparseRows:
    """Return `given_moves`, once each row is shown to be a move. Pass the model, so that names can be matched."""
    source = columns_of(matrix)
    moves = given_moves(given, source).moves
    require_moves(special_lattice(matrix) or source.design, moves, _name_of(given))
    return moves


def _unproved(found: LabelledMoves, lattice: Lattice | None, grounds: str) -> MarkovBasis:
    return MarkovBasis(
        found.moves, found.labels, "file", None, False, False, grounds, **(lattice._home if lattice else {})
    )


def _is_of(basis: MoveSet, lattice: Lattice) -> bool:
    """Whether the matrix or lattice that a basis was saved with, if any, has the same fibres as this one."""
    if basis.lattice is not None:
        return basis.lattice == Lattice._of(lattice._group, basis.lattice.labels, lattice.free)
    return basis.design is None or (lattice._is_plain and have_one_kernel(basis.design, lattice.design))


def load_basis(path: FilePath, matrix: MatrixOrModel | None = None) -> MoveSet | BasisClasses:
    """Read the moves that a file holds.

    A ``.tpz`` file gives back the object that was saved, with its matrix, labels and grounds. Any other file holds
    no proof, so it gives a `MarkovBasis` that is not marked complete; `verify` decides whether it is.

    Parameters
    ----------
    path : str or path
        A file that `MoveSet.save` or `BasisClasses.save` wrote, or moves in 4ti2's format, CSV or Excel.
    matrix : matrix, model or Lattice, optional
        The moves are checked against it, and take their names from it. Named columns are matched by name. A proof
        in the file is kept only if this matrix has the kernel of the saved one, with the columns in the same order.

    Returns
    -------
    MarkovBasis, or whatever other MoveSet or BasisClasses was saved as ``.tpz``

    Raises
    ------
    InputError
        If the file is damaged or from a newer version, or if a row is not in the kernel of the matrix.

    Examples
    --------
    >>> import toricperm as tp
    >>> basis = tp.model("bi-L", 4).markov_basis()
    >>> tp.load_basis(basis.save("bi-L-4.tpz")) == basis
    True
    >>> tp.load_basis(basis.save("bi-L-4.mar")).complete
    False
    """
    saved, unverified = _read(path), f"read from {os.fspath(path)}, and not verified"
    if matrix is None:
        if isinstance(saved, LabelledMatrix):
            return _unproved(labelled_moves(saved, saved.numbers.width), None, unverified)
        return saved
    source, lattice = columns_of(matrix), lattice_of(matrix)
    found = _matched(saved, source, _name_of(path))
    require_moves(special_lattice(lattice) or source.design, found.moves, _name_of(path))
    if isinstance(saved, LabelledMatrix):
        return _unproved(found, lattice, unverified)
    basis = saved.basis if isinstance(saved, BasisClasses) else saved
    if found.moves != basis.moves or not _is_of(basis, lattice):
        return _unproved(found, lattice, f"read from {os.fspath(path)}, which was saved for another matrix")
    basis = replace(basis, labels=found.labels, **lattice._home)
    if isinstance(saved, BasisClasses):
        return replace(saved, basis=basis, moves=tuple(replace(move, labels=basis.labels) for move in saved.moves))
    return basis
