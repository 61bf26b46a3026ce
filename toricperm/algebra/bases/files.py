"""Moves from a file. `MarkovBasis.save` writes one."""

import os
from typing import Any

import numpy as np

from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.bases.move_set import MoveSet
from toricperm.algebra.known_results import presented
from toricperm.data.matrices import as_rows
from toricperm.data.readers.matrices import read_sparse_matrix
from toricperm.errors import InputError
from toricperm_backends.linalg.lattice import in_kernel
from toricperm_backends.sparse_rows import SparseRows


def moves_from(given: Any, design: SparseRows) -> SparseRows:
    """Take a basis, an array or a file's name, and check that each row is a move of the matrix."""
    if isinstance(given, str | os.PathLike):
        where, given = os.fspath(given), read_sparse_matrix(given)
    else:
        where, given = "the moves given", given.moves if isinstance(given, MoveSet) else given
    moves = as_rows(given, where, design.width)
    if len(wrong := np.flatnonzero(~in_kernel(design, moves))):
        raise InputError(f"row {wrong[0] + 1} of {where} is not in the kernel of the matrix, so it is no move")
    return moves


def load_basis(path: str | os.PathLike[str], matrix: Any = None) -> MarkovBasis:
    """Read moves in 4ti2's format or CSV. With a matrix or model, check them and name their variables.

    A file holds no proof, so the result is not marked complete; `toricperm.verify` decides whether it is.
    """
    source = None if matrix is None else presented(matrix)
    moves = read_sparse_matrix(path) if source is None else moves_from(path, source.design)
    return MarkovBasis(
        moves=moves,
        labels=range(1, moves.width + 1) if source is None else source.outcomes,
        backend="file",
        version=None,
        design=None if source is None else source.design,
        complete=False,
        minimal=False,
        grounds=f"read from {os.fspath(path)}, and not verified",
    )
