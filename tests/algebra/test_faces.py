import numpy as np
import pytest

from tests import ballot_oracle as brute
from toricperm.algebra.polyhedra.faces import exposing_functional


def test_the_functional_exposes_the_cells_that_some_table_of_the_fibre_fills():
    rng = np.random.default_rng(0)
    for _ in range(30):
        matrix = np.vstack([rng.integers(-1, 3, (3, 8)), np.ones(8, int)])
        support = np.arange(8) < rng.integers(1, 4)
        face, functional = exposing_functional(matrix, support)
        assert (face == brute.facial_set(matrix, support)).all()
        assert (functional @ matrix)[face] == pytest.approx(0, abs=1e-7)
        assert ((functional @ matrix)[~face] > 1 - 1e-7).all()
