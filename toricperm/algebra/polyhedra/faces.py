"""Faces of the cone over the columns of a matrix. Floating point may propose one, and integers confirm it."""

from typing import Any, NamedTuple

import numpy as np

from toricperm.algebra.design import columns_at
from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.linalg.flag import find_flag
from toricperm_backends.linalg.lattice import independent_rows, rank
from toricperm_backends.linalg.row_space import RowSpace, exact_product
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry

# Up to this many columns in doubt, the exact simplex method ends sooner than a proposal is made and confirmed.
_FEW_COLUMNS = 40
_LARGEST_PROPOSED = 2**20  # Floating point is asked only about matrices with entries below this.


class Proposal(NamedTuple):
    """A guess at a facial set, with what would prove it, in floats.

    `relation` weights the columns of the `face` so that they add up to 0, and is positive off the support. `exposing`
    weights the rows so that they add up to 0 on the face, and to at least 1 off it.
    """

    face: Array
    relation: Array
    exposing: Array


def facial_set(matrix: SparseRows, support: Array, budget: Budget = UNLIMITED, guess: Proposal | None = None) -> Array:
    """Mark the columns on the smallest face of the cone that holds the columns marked by `support`, exactly.

    These are the cells with a positive fitted value, for any counts with that support. The caller adds the all-ones
    row if the rows do not span it.
    """
    face = without_unseen_rows(matrix, support)
    known, doubtful = np.flatnonzero(support), np.flatnonzero(face & ~support)
    ordered = columns_at(matrix, columns := np.append(known, doubtful))
    if not len(doubtful) or rank(columns_at(matrix, known)) == rank(ordered):
        return face
    if len(doubtful) > _FEW_COLUMNS and largest_entry(matrix.values) < _LARGEST_PROPOSED:
        if guess and _is_confirmed(matrix, support, guess):
            return guess.face
        budget.check("facial set")
        proposal = proposed_face(ordered.with_values(ordered.values.astype(float)).to_scipy(), support[columns])
        if proposal and _is_confirmed(ordered, support[columns], proposal):
            face[columns] = proposal.face
            return face
    # Modulo the span of the support, the face is the largest linear space in the cone.
    space = RowSpace.of(ordered)
    flag = find_flag(SparseRows.from_dense(space.basis[space.pivots >= len(known), len(known) :]), budget)
    face[doubtful[flag.columns[: flag.bounded]]] = False
    return face


def unseen_rows(matrix: SparseRows, support: Array) -> Array:
    """Mark the rows that have no negative entry, and are 0 on the support."""
    return np.bincount(matrix.entry_rows[support[matrix.columns] | (matrix.values < 0)], minlength=len(matrix)) == 0


def without_unseen_rows(matrix: SparseRows, support: Array) -> Array:
    """Mark a face around the support: each unseen row rules out its columns."""
    return np.bincount(matrix.columns[unseen_rows(matrix, support)[matrix.entry_rows]], minlength=matrix.width) == 0


def _is_confirmed(matrix: SparseRows, support: Array, proposal: Proposal) -> bool:
    """Round both vectors to integers, correct them exactly so that their equations hold, and look at the signs."""
    from flint import fmpz_mat

    def rounded(values: Array) -> Array:
        return np.array([round(value * 2**50) for value in values.tolist()], object)

    on_face = columns_at(matrix, np.flatnonzero(proposal.face))
    rows = independent_rows(on_face)
    basis = on_face.take(rows)
    relation, exposing = rounded(proposal.relation[proposal.face]), rounded(proposal.exposing)
    errors = np.column_stack([basis.dot(relation), basis.dot(on_face.transposed().dot(exposing))])
    dense = basis.to_dense()
    solution, scale = fmpz_mat(exact_product(dense, dense.T).tolist()).solve(fmpz_mat(errors.tolist())).numer_denom()
    corrections = np.array(list(map(int, solution.entries())), object).reshape(-1, 2)
    relation = relation * int(scale) - basis.transposed().dot(corrections[:, 0])
    exposing *= int(scale)
    exposing[rows] -= corrections[:, 1]
    # The guess need not expose what a row of zeros on the support rules out.
    off_face = ~proposal.face & without_unseen_rows(matrix, support)
    return bool(
        (relation[~support[proposal.face]] > 0).all() and (matrix.transposed().dot(exposing)[off_face] > 0).all()
    )


def proposed_face(matrix: Any, support: Array) -> Proposal | None:
    """Guess the facial set of a matrix of floats by a linear programme, or return None if that fails.

    Functionals that vanish on the support and are nowhere negative form a cone, so one of them is at least 1 on every
    column on which any is positive. Maximising the sum of min(cA, 1) finds it, and the dual solution is the relation.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    columns = sparse.csr_array(sparse.csr_array(matrix, dtype=float).T)
    rows, unknown = columns.shape[1], np.flatnonzero(~support)
    face, relation = support.copy(), np.zeros(len(support))
    if not len(unknown) or not columns.nnz:
        return Proposal(np.ones(len(support), bool), relation + 1, np.zeros(rows))
    scale = 1 / np.maximum(abs(columns).max(axis=0).toarray().ravel(), 1)
    columns = columns @ sparse.diags_array(scale)
    known = columns[np.flatnonzero(support)]
    solution = linprog(
        np.concatenate([np.zeros(rows), -np.ones(len(unknown))]),
        A_ub=sparse.hstack([-columns[unknown], sparse.eye_array(len(unknown))]),
        b_ub=np.zeros(len(unknown)),
        A_eq=sparse.hstack([known, sparse.csr_array((known.shape[0], len(unknown)))]),
        b_eq=np.zeros(known.shape[0]),
        bounds=[(None, None)] * rows + [(0, 1)] * len(unknown),
    )
    if not solution.success:
        return None
    face[unknown] = solution.x[rows:] < 0.5
    relation[unknown], relation[support] = -solution.ineqlin.marginals, solution.eqlin.marginals
    return Proposal(face, relation, solution.x[:rows] * scale)
