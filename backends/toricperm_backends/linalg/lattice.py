"""Exact facts about the integer kernel and the row space of a matrix."""

from math import gcd

import numpy as np

from toricperm_backends.budget import UNLIMITED, Budget, require_memory
from toricperm_backends.linalg.flag import some_positive_grading
from toricperm_backends.linalg.tableau import Tableau
from toricperm_backends.sparse_rows import SAFE_INTEGER, Array, SparseRows, exact_array, largest_entry

# Up to this many entries, reducing a matrix takes less time than importing scipy.
_SMALL_MATRIX = 20_000
# Keeps the temporary arrays of a product to some tens of megabytes.
_ENTRIES_AT_ONCE = 4_000_000


def independent_rows(matrix: SparseRows) -> Array:
    """Return the indices of the rows that do not depend on earlier ones."""
    from flint import fmpz_mat

    if not len(matrix.values):
        return np.zeros(0, np.int64)
    wide = len(matrix) < matrix.width and len(matrix) * matrix.width > _SMALL_MATRIX
    if wide and largest_entry(matrix.values) ** 2 * matrix.width < SAFE_INTEGER:
        # The Gram matrix has the same dependencies, and is far smaller.
        require_memory(80 * len(matrix) ** 2, f"The rank of a matrix with {len(matrix):,} rows")
        sparse = matrix.to_scipy()
        columns = (sparse @ sparse.T).toarray()
    else:
        require_memory(80 * len(matrix) * matrix.width, f"The rank of a {len(matrix):,} x {matrix.width:,} matrix")
        columns = matrix.to_dense().T
    echelon, _, count = fmpz_mat(columns.tolist()).rref()
    pivots, column = [], 0
    for row in range(count):
        while not echelon[row, column]:
            column += 1
        pivots.append(column)
    return np.array(pivots, np.int64)


def rank(matrix: SparseRows) -> int:
    return len(independent_rows(matrix))


def echelon_kernel(rows: Array, basis: Array) -> Array:
    """Return a basis of the integer kernel of a tableau, triangular on the non-basic columns.

    Any integers on the non-basic columns extend to a rational kernel vector, and each row with a pivot above 1
    imposes one congruence for the extension to be integral.
    """
    width = rows.shape[1]
    require_memory(24 * width * (width - len(basis)), f"The kernel of a matrix with {width:,} columns")
    is_free = np.ones(width, bool)
    is_free[basis] = False
    free = is_free.nonzero()[0]
    pivots = rows[np.arange(len(basis)), basis]
    images = rows[:, free].T
    coordinates = np.eye(len(free), dtype=np.int64)
    congruences = np.flatnonzero((images % pivots).any(axis=0)).tolist()
    if congruences:
        both = np.hstack([coordinates, images]).astype(object)
        for r in congruences:
            impose_congruence(both, len(free) + r, int(pivots[r]))
        coordinates, images = both[:, : len(free)], both[:, len(free) :]
    kernel = np.zeros((len(free), width), images.dtype)
    kernel[:, free] = coordinates
    kernel[:, basis] = -images // pivots
    return exact_array(kernel)


def impose_congruence(vectors: Array, column: int, modulus: int) -> None:
    """Replace a triangular basis by one of the sublattice in which `modulus` divides `column`."""
    # `helper` combines the later vectors, and its residue `step` generates all of theirs.
    step, helper = modulus, vectors[0] * 0
    for vector in vectors[::-1]:
        residue = vector[column] % modulus
        if residue:
            common = gcd(step, residue)
            times = pow(residue // common, -1, step // common)
            better = times * vector + (common - times * residue) // step * helper if common < step else helper
            vector[:] = step // common * vector - residue // common * helper
            step, helper = common, better


def lll(vectors: Array) -> Array:
    """Return a basis of short vectors for the lattice that these independent rows span."""
    from flint import fmpz_mat

    if len(vectors) < 2:
        return vectors
    entries = fmpz_mat(vectors.tolist()).lll().entries()
    return exact_array([int(entry) for entry in entries]).reshape(vectors.shape)


def hermite_form(vectors: Array) -> Array:
    """Return the non-zero rows of the Hermite normal form, which depend only on the lattice spanned."""
    from flint import fmpz_mat

    if not vectors.size:
        return vectors[:0]
    form = exact_array([int(entry) for entry in fmpz_mat(vectors.tolist()).hnf().entries()])
    return form.reshape(vectors.shape)[(form.reshape(vectors.shape) != 0).any(axis=1)]


def kernel_basis(matrix: SparseRows, budget: Budget = UNLIMITED, *, reduced: bool = False) -> SparseRows:
    """Return a basis of the integer kernel; if `reduced`, one of short vectors."""
    tableau = Tableau(matrix, budget)
    kernel = echelon_kernel(tableau.rows, tableau.basis)
    return SparseRows.from_dense(lll(kernel) if reduced else kernel)


def positive_grading(matrix: SparseRows, budget: Budget = UNLIMITED) -> Array | None:
    """Return a positive integer vector of the row space, or None if there is none and fibres are infinite.

    It is all ones if that is in the row space; otherwise the column sums if they are positive.
    """
    sums = matrix.column_sums()
    ones = np.ones(matrix.width, np.int64)
    if not matrix.width or (sums[0] != 0 and (sums == sums[0]).all()):
        return ones
    with_ones = SparseRows.stack([matrix, SparseRows.from_dense(ones[None])])
    if len(matrix) not in independent_rows(with_ones):
        return ones
    return some_positive_grading(matrix, budget)


def packed_columns(matrix: SparseRows, norm: int) -> Array:
    """Write each column as a few integers, each holding several rows as digits.

    For a vector v whose absolute values add up to at most `norm`, v @ packed is zero exactly if matrix @ v is.
    """
    bits = max(largest_entry(matrix.values) * norm, 1).bit_length()
    digits = max(62 // bits, 1)
    word, digit = np.divmod(matrix.entry_rows, digits)
    packed = np.zeros((matrix.width, max(-(-len(matrix) // digits), 1)), np.int64 if bits < 62 else object)
    shifted = matrix.values.astype(packed.dtype) << (digit * bits).astype(packed.dtype)
    np.add.at(packed, (matrix.columns, word), shifted)
    return packed


def largest_norm(vectors: SparseRows) -> int:
    return largest_entry(vectors.with_values(abs(vectors.values)).sums())


def images(vectors: SparseRows, packed: Array) -> Array:
    """Return vectors @ packed, for columns that were packed with a norm large enough."""
    result = np.zeros((len(vectors), packed.shape[1]), packed.dtype)
    filled = vectors.lengths.nonzero()[0]
    step = max(_ENTRIES_AT_ONCE // (packed.shape[1] * int(vectors.lengths.max(initial=1))), 1)
    for first in range(0, len(filled), step):
        rows = filled[first : first + step]
        entries = slice(vectors.starts[rows[0]], vectors.starts[rows[-1] + 1])
        terms = packed.T.take(vectors.columns[entries], axis=1)
        terms *= vectors.values[entries].astype(packed.dtype, copy=False)
        result[rows] = np.add.reduceat(terms, vectors.starts[rows] - entries.start, axis=1).T
    return result


def in_kernel(matrix: SparseRows, moves: SparseRows, budget: Budget = UNLIMITED) -> Array:
    """Return, for each move, whether the matrix sends it to zero. The arithmetic is exact."""
    packed = packed_columns(matrix, max(1, *map(largest_norm, moves.pieces(budget))))
    return np.concatenate([~(images(piece, packed) != 0).any(axis=1) for piece in moves.pieces(budget)])
