"""Each figure of a class is what its name says, by brute force over all permutations."""

import re
from itertools import combinations, permutations

import numpy as np
import pytest

import toricperm as tp
from tests import oracle
from toricperm_backends.native.symmetry import classes as engine

EDGES = list(combinations(range(5), 2))
BETA_K5 = np.array([[vertex in edge for edge in EDGES] for vertex in range(5)], int)


def symmetries(matrix):
    projector = np.linalg.pinv(matrix) @ matrix
    every = np.array(list(permutations(range(matrix.shape[1]))))
    return every[abs(projector[every[:, :, None], every[:, None, :]] - projector).max(axis=(1, 2)) < 1e-9]


def check_against(group, matrix):
    basis = tp.markov_basis(matrix)
    classes = basis.classes()
    moves = [move.to_array() for move in classes.moves]
    orbits = [frozenset(max(tuple(image), tuple(-image)) for image in move[group]) for move in moves]
    fibres = [frozenset(map(tuple, move.clip(0)[group] @ matrix.T)) for move in moves]
    assert classes.group_order == len(group)
    assert classes.sizes == tuple(map(len, orbits))
    assert len(set(orbits)) == len(orbits)
    assert classes.fibres == tuple(map(len, fibres))
    assert (
        len(set(fibres)) == len(set(classes.fibre_orbits)) == len(set(zip(fibres, classes.fibre_orbits, strict=True)))
    )
    own = [tuple(image) for image in basis.to_array().clip(0) @ matrix.T]
    for each in fibres:
        needed = [count for count, other in zip(classes.moves_needed, fibres, strict=True) if other == each]
        assert sum(needed) == sum(image in each for image in own)
    assert sum(classes.moves_needed) == len(basis)
    assert tp.verify(matrix, [move for orbit in orbits for move in orbit])
    return classes


@pytest.fixture(params=["listed", "by stabilisers"])
def either_method(request, monkeypatch):
    if request.param == "by stabilisers":
        monkeypatch.setattr(engine, "LISTED_A_MOVE", 0)
        monkeypatch.setattr(engine, "LISTED_ANYWAY", 0)


def test_the_beta_model_on_k5_has_one_orbit_of_15_moves_and_needs_10(either_method):
    group = np.array([[EDGES.index(tuple(sorted((p[a], p[b])))) for a, b in EDGES] for p in permutations(range(5))])
    (record,) = check_against(group, BETA_K5).records()
    assert record | {"orbit_size": 15, "degree": 2, "fibre_orbit": 1, "fibres": 5, "moves_needed": 10} == record


def test_the_classes_of_random_matrices_are_their_orbits(either_method):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        matrix = rng.integers(0, 2 + seed % 3, (1 + seed % 2, 6))
        matrix = matrix[:1] + 1 if seed % 4 == 0 else np.vstack([np.ones(6, int), matrix])
        check_against(symmetries(matrix), matrix)


def test_3x3x3_tables_have_27_quartics_and_54_sextics(either_method):
    classes = tp.markov_basis(oracle.table_matrix((3, 3, 3), [(0, 1), (0, 2), (1, 2)])).classes()
    assert (classes.sizes, classes.moves_needed, classes.group_order) == ((27, 54), (27, 54), 1296)


def test_an_orbit_far_too_large_to_list_is_counted():
    # Twenty copies of each column: a move picks a copy for each of its eight entries, which are all in other columns.
    cycle = np.eye(8, dtype=int) + np.roll(np.eye(8, dtype=int), 1, axis=0)
    classes = tp.markov_basis(np.repeat(cycle, 20, axis=1)).classes()
    assert (classes.sizes, classes.moves_needed) == ((8 * 20 * 19 // 2, 20**8), (8 * 19, 1))


def test_a_search_that_gives_up_still_reports_orbits_of_the_group_that_it_found():
    classes = tp.markov_basis([[1] * 8, [*range(10**15, 10**15 + 7), 10**15]]).classes()
    assert sum(classes.moves_needed) == len(classes.basis)
    assert classes.group_order == 2


def test_a_truncated_basis_may_hold_only_part_of_an_orbit(tmp_path):
    # The two blocks can be swapped, but their moves have the degrees 6 and 12.
    classes = tp.markov_basis([[2, 3, 0, 0], [0, 0, 4, 6]], max_degree=6).classes()
    assert (len(classes.basis), classes.sizes, classes.fibres, classes.moves_needed) == (1, (2,), (2,), (1,))
    assert tp.load_basis(classes.save(tmp_path / "low.tpz")) == classes


def test_a_trivial_kernel_has_no_classes(tmp_path):
    classes = tp.markov_basis([[1, 0], [0, 1]]).classes()
    assert (len(classes), tp.load_basis(classes.save(tmp_path / "none.tpz"))) == (0, classes)


def generated(generators):
    found = latest = {tuple(range(len(generators[0])))}
    while latest := {tuple(g[k] for k in known) for known in latest for g in generators} - found:
        found = found | latest
    return found


def test_the_generators_generate_the_symmetries_and_stand_under_the_latex_table():
    matrix = tp.table_model((2, 3)).design.to_dense()
    classes = tp.markov_basis(tp.matrix_model(matrix, ["a", "b", "c", "d", "e", "f%"])).classes()
    assert generated(classes.generators) == set(map(tuple, symmetries(matrix).tolist()))
    table, words = classes.to_latex().split("\\end{tabular}")
    assert "order 12" in words and "f\\%" in words and "f%" not in table + words
    for images, text in zip(classes.generators, words.split(";"), strict=True):
        moved = {}
        for cycle in re.findall(r"\(.*?\)", text):
            columns = ["abcdef".index(name) for name in re.findall(r"text\{(\w)", cycle)]
            moved |= dict(zip(columns, columns[1:] + columns[:1], strict=True))
        assert images == tuple(moved.get(column, column) for column in range(6))


def test_a_symmetry_of_orderings_is_written_as_a_product():
    classes, orderings = tp.model("birkhoff", 4).markov_basis().classes(), oracle.orderings(4)
    products = re.findall(r"\\mapsto (.*?)\$", classes.to_latex())
    assert any("^{-1}" in text for text in products)
    for images, text in zip(classes.generators, products, strict=True):
        for ordering, image in zip(orderings, images, strict=True):
            named = {r"\pi": ordering, r"\pi^{-1}": np.argsort(ordering) + 1}
            value = range(1, 5)
            for factor in text.split(r" \circ ")[::-1]:
                value = tuple(int(named.get(factor, factor)[k - 1]) for k in value)
            assert value == orderings[image]
