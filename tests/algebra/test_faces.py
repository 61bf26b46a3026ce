from itertools import combinations

import numpy as np
import pytest

from tests import ballot_oracle as brute
from tests import oracle
from toricperm.algebra.polyhedra import faces
from toricperm_backends.sparse_rows import SparseRows


def cases():
    rng = np.random.default_rng(0)
    for _ in range(30):
        yield np.vstack([rng.integers(-1, 3, (3, 8)), np.ones(8, int)]), np.arange(8) < rng.integers(1, 4)
    table = oracle.table_matrix((2,) * 5, list(combinations(range(5), 2)))
    for size in range(4, 14):
        yield table, np.isin(np.arange(32), rng.choice(32, size))


@pytest.mark.parametrize("few", [0, 100], ids=["proposed", "simplex"])
def test_the_facial_set_holds_the_cells_that_some_table_of_the_fibre_fills(few, monkeypatch):
    monkeypatch.setattr(faces, "_FEW_COLUMNS", few)
    if not few:
        monkeypatch.setattr(faces, "find_flag", None)
    for matrix, support in cases():
        assert (faces.facial_set(SparseRows.from_dense(matrix), support) == brute.facial_set(matrix, support)).all()


def test_a_wrong_proposal_is_not_believed(monkeypatch):
    rng = np.random.default_rng(1)

    def at_random(matrix, support):
        face = support | (rng.random(len(support)) < rng.choice([0, 0.5, 1]))
        return faces.Proposal(face, rng.random(len(face)), rng.normal(size=matrix.shape[0]))

    monkeypatch.setattr(faces, "_FEW_COLUMNS", 0)
    monkeypatch.setattr(faces, "proposed_face", at_random)
    for matrix, support in cases():
        assert (faces.facial_set(SparseRows.from_dense(matrix), support) == brute.facial_set(matrix, support)).all()
