from fractions import Fraction
from itertools import combinations, product
from math import comb
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import sympy

import toricperm as tp
from toricperm.algebra.design import with_ones
from toricperm.algebra.likelihood.horn import is_horn_matrix
from toricperm_backends.budget import UNLIMITED
from toricperm_backends.linalg.row_space import RowSpace

STORED = Path(__file__).parents[1] / "stored"
CYCLE = tp.table_model((2,) * 4, [(0, 1), (1, 2), (2, 3), (0, 3)])


def line(*multiplicities):
    return [[power for power, times in enumerate(multiplicities) for _ in range(times)]]


def two_way(cells):
    return [[int(cell[axis] == level) for cell in cells] for axis in (0, 1) for level in range(4)]


@pytest.mark.parametrize("n", [3, 4, 5])
def test_l_has_the_formula_of_theorem_3_5(n):
    model = tp.model("L", n)
    counts = np.random.default_rng(n).integers(1, 50, model.outcome_count).tolist()
    orderings = [outcome.items for outcome in model.outcomes]

    def seen(first, *item):
        k = len(first)
        return sum(
            c for c, o in zip(counts, orderings, strict=True) if set(o[:k]) == set(first) and o[k:][: len(item)] == item
        )

    expected = [np.prod([Fraction(seen(o[:k], o[k]), seen(o[:k])) for k in range(n)]) for o in orderings]
    assert tp.rational_mle(model).estimate(counts) == expected


def test_a_decomposable_table_has_cliques_over_separators():
    found = tp.rational_mle(tp.table_model((2, 3, 2), [(0, 1), (1, 2)]))
    u = np.array([sympy.Symbol(f"u[{i},{j},{k}]") for i, j, k in product(range(2), range(3), range(2))]).reshape(
        2, 3, 2
    )
    assert found.formula((1, 2, 0)) == u[1, 2].sum() * u[:, 2, 0].sum() / (u[:, 2].sum() * u.sum())
    assert found.horn_matrix.shape == (6 + 6 + 3 + 1, 12) and set(found.constants) == {1}


def test_the_estimate_is_a_limit_where_a_margin_is_empty():
    found = tp.rational_mle(tp.table_model((2, 2, 2), [(0, 1), (1, 2)]))
    assert found.estimate({(0, 0, 0): 1, (1, 0, 1): 1}) == [Fraction(k, 4) for k in (1, 1, 0, 0, 1, 1, 0, 0)]
    for counts in [0] * 8, [-1] + [1] * 7, [1] * 7:
        with pytest.raises(tp.InputError):
            found.estimate(counts)


@pytest.mark.parametrize("trials", [1, 2, 3, 5])
def test_a_binomial_law_is_rational_only_with_its_coefficients(trials):
    found = tp.rational_mle(matrix := line(*(comb(trials, k) for k in range(trials + 1))))
    counts = list(range(1, 2**trials + 1))
    chance = Fraction(int(np.dot(matrix[0], counts)), trials * sum(counts))
    assert found.estimate(counts) == [chance**k * (1 - chance) ** (trials - k) for k in matrix[0]]
    assert tp.rational_mle(line(*[1] * (trials + 1))).is_rational == (trials == 1)


@pytest.mark.parametrize(
    "model",
    [
        tp.model("birkhoff", 3),
        CYCLE,
        tp.model("bi-L", 5),
        [[0, 2, 5]],
        [[0, 1, 10**30]],
        two_way([(0, 0), (1, 1)] * 2 + [(0, 1), (1, 0)]),
    ],
)
def test_a_no_comes_with_a_face_that_is_not_rational(model):
    found = tp.rational_mle(model)
    assert not found and not tp.rational_mle(tp.restrict_to_face(model, found.face))
    with pytest.raises(tp.InputError, match="no formula"):
        found.formula(1)


@pytest.mark.parametrize("edges", [graph.edges for graph in nx.graph_atlas_g()[8:19]], ids=str)
def test_a_graphical_model_is_rational_and_dismantlable_just_if_its_graph_is_chordal(edges):
    graph = nx.empty_graph(4)
    graph.add_edges_from(edges)
    model = tp.table_model((2, 3, 2, 2), list(nx.find_cliques(graph)))
    assert tp.rational_mle(model).is_rational == tp.is_dismantlable(model) == nx.is_chordal(graph)


@pytest.mark.parametrize("seed", range(25))
def test_quasi_independence_is_rational_just_if_each_long_cycle_has_two_chords(seed):
    """This is the theorem of Coons and Sullivant."""
    cells = [cell for cell in product(range(4), repeat=2) if np.random.default_rng([seed, *cell]).random() < 0.62]
    graph = nx.Graph((i, 4 + j) for i, j in cells)
    expected = all(graph.subgraph(c).number_of_edges() >= len(c) + 2 for c in nx.simple_cycles(graph) if len(c) > 4)
    assert tp.rational_mle(two_way(cells)).is_rational == tp.is_dismantlable(two_way(cells)) == expected


def test_the_proof_rejects_a_formula_that_is_not_the_estimate():
    model = tp.table_model((2, 2))
    space, horn = RowSpace.of(with_ones(model.design)), tp.rational_mle(model).horn_matrix
    assert is_horn_matrix(space, horn, UNLIMITED) and not is_horn_matrix(space, 2 * horn, UNLIMITED)
    model = tp.table_model((2, 2, 2), list(combinations(range(3), 2)))
    margins = model.design.to_dense()
    singles = tp.table_model((2, 2, 2)).design.to_dense()
    assert not is_horn_matrix(RowSpace.of(margins), np.vstack([margins, -singles]), UNLIMITED)


def test_the_uniform_model_and_bad_input():
    assert tp.rational_mle([[3, 3, 3]]).estimate([5, 0, 1]) == [Fraction(1, 3)] * 3
    assert tp.rational_mle([[7]]).formula(1) == 1 and "1/2" in str(tp.rational_mle([[0, 0]]))
    with pytest.raises(tp.InputError, match="0 and 1"):
        tp.is_dismantlable([[0, 1, 2]])
    with pytest.raises(tp.Stopped):
        tp.rational_mle(tp.model("L", 6), timeout=0.05)


@pytest.mark.parametrize("source", [tp.model("L", 4), tp.table_model((2, 3)), line(1, 2, 1), tp.model("S", 3)])
def test_a_result_is_saved_whole(source, tmp_path):
    found = tp.rational_mle(source)
    loaded = tp.load(found.save(tmp_path / "a.tpz"), tp.RationalMle)
    assert (loaded.rows, loaded.face, str(loaded)) == (found.rows, found.face, str(found))


def test_a_stored_result_still_opens():
    assert tp.load(STORED / "rational-estimate.tpz", tp.RationalMle).estimate([1, 0, 0, 1]) == [Fraction(1, 4)] * 4


@pytest.mark.macaulay2
@pytest.mark.parametrize(
    ("model", "degree"),
    [(CYCLE, 13), (line(1, 1, 1, 1), 3), (line(1, 3, 3, 1), 1), (line(1, 4, 5, 2), 2), ([[0, 1]], 1)],
)
def test_the_ml_degree_has_its_known_value(model, degree):
    """On a line it is the number of distinct roots of the polynomial of multiplicities. The cycle's 13 is published."""
    assert tp.ml_degree(model, rng=0) == degree
