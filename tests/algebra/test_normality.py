"""Facets and normality of the cone over a matrix's columns."""

from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import toricperm as tp
from tests.diophantine_oracle import as_set


def random_polytope(seed):
    rng = np.random.default_rng(seed)
    dimension = 2 + seed % 2
    while True:
        points = np.unique(rng.integers(0, 3 + seed % 3, (dimension + 3, dimension)), axis=0)
        matrix = np.vstack([np.ones(len(points), int), points.T])
        if np.linalg.matrix_rank(matrix) == dimension + 1:
            return matrix, ConvexHull(points)


@pytest.mark.parametrize("seed", range(20))
def test_facets_are_those_of_the_convex_hull(seed):
    matrix, hull = random_polytope(seed)
    with_relation = np.vstack([matrix, 2 * matrix[0] - matrix[1]])
    found = tp.facets(with_relation)
    distances = found.coefficients @ with_relation
    assert (distances >= 0).all()
    assert len(as_set(distances == 0)) == len(found)
    assert as_set(distances == 0) == as_set(abs(hull.equations @ np.roll(matrix, -1, axis=0)) < 1e-9)
    assert (len(found.equations), (found.equations @ with_relation).any()) == (1, False)


@pytest.mark.parametrize("seed", range(20))
def test_holes_are_the_points_of_the_lattice_and_cone_that_no_columns_add_up_to(seed):
    """The Hilbert basis of the cone over a polytope of dimension d lies in degrees below d."""
    matrix, hull = random_polytope(seed)
    lattice, holes = tp.Lattice(matrix.T), set()
    for degree in 1, 2:
        sums = {tuple(map(sum, zip(*each, strict=True))) for each in combinations_with_replacement(matrix.T, degree)}
        points = np.array(list(product(range(4 * degree + 1), repeat=len(matrix) - 1)))
        inside = points[(points @ hull.equations[:, :-1].T + degree * hull.equations[:, -1] < 1e-9).all(axis=1)]
        holes |= {(degree, *point) for point in inside.tolist() if [degree, *point] in lattice} - sums
    found = tp.normality(matrix)
    assert found.is_normal == (not holes)
    assert {hole for hole in holes if hole[0] == 1} <= as_set(found.holes) <= holes


def test_the_linear_ordering_polytope_has_its_triangle_inequalities():
    found = tp.facets(tp.model("inversion", 4))
    assert sorted(abs(found.coefficients).sum(axis=1)) == [1] * 12 + [3] * 8
    assert "t[1 before 2] >= 0" in found.inequalities()


def test_three_way_tables_have_the_known_number_of_facets():
    assert len(tp.facets(tp.table_model((3, 3, 3), list(combinations(range(3), 2))))) == 207


def test_the_birkhoff_model_is_normal():
    found = tp.normality(tp.model("birkhoff", 4))
    assert (bool(found), found.hole, len(found.basis)) == (True, None, 24)


def test_four_binary_variables_with_all_pairs_have_a_hole():
    """One observation in every cell of every margin would be an orthogonal array with 4 rows and 4 factors."""
    model = tp.table_model((2, 2, 2, 2), list(combinations(range(4), 2)))
    assert tp.normality(model).holes.tolist() == [[1] * 24]
    assert not tp.integer_solutions(model, 1)


@pytest.mark.parametrize(
    ("matrix", "is_normal"),
    [
        ([[2, 3]], False),
        ([[2, -3]], True),
        ([[2, -2, 1], [0, 0, 1]], True),
        ([[2, -2, 1, 0], [0, 0, 1, 1]], False),
        ([[0, 0]], True),
    ],
)
def test_cones_with_lines_or_without_a_grading(matrix, is_normal):
    found = tp.normality(matrix)
    assert found.is_normal == is_normal
    assert not any(tp.integer_solutions(matrix, hole) for hole in found.holes)
