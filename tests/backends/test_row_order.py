import numpy as np

from toricperm_backends.linalg.row_order import distinct_rows, ranked_rows, tidy
from toricperm_backends.sparse_rows import ROWS_AT_ONCE, SparseRows


def plainly_tidied(rows):
    signed = {row if next(filter(None, row)) > 0 else tuple(-x for x in row) for row in map(tuple, rows) if any(row)}

    def key(row):
        degree = max(sum(x for x in row if x > 0), -sum(x for x in row if x < 0))
        return degree, [(column, -x) for column, x in enumerate(row) if x]

    return sorted(map(list, signed), key=key)


def test_moves_are_sorted_alike_at_once_and_piece_by_piece():
    for count in 300, 2 * ROWS_AT_ONCE + 1:
        rows = np.random.default_rng(count).integers(-2, 3, (count, 6))
        assert tidy(SparseRows.from_dense(rows)).to_dense().tolist() == plainly_tidied(rows.tolist())


def test_rows_of_huge_integers_are_told_apart():
    rows = SparseRows.from_dense([[10**30, 0], [0, 0], [10**30 + 1, 0], [10**30, 0]])
    distinct, places = ranked_rows(rows)
    assert distinct.tolist() == [1, 2, 0]
    assert places.tolist() == [2, 0, 1, 2]


def test_distinct_rows_are_those_of_numpy_whatever_their_size():
    rng = np.random.default_rng(0)
    for largest in 2, 2**20, 2**61:
        rows = rng.integers(-1, largest, (30, 7))[rng.integers(0, 30, 100)]
        _, first, kind = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        assert [each.tolist() for each in distinct_rows(rows)] == [first.tolist(), kind.ravel().tolist()]
