from itertools import product

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

import toricperm as tp
from tests.backend_marks import FOURTI2
from tests.lattice_oracle import fibres_up_to, random_generators

KNAPSACK = [[12223, 12224, 36674, 61119, 85569]]


def grevlex(point):
    return sum(point), [-entry for entry in point[::-1]]


@pytest.mark.parametrize("seed", range(14))
def test_the_cheapest_point_and_its_ties_are_those_of_a_list_of_the_fibre(seed):
    rng = np.random.default_rng(seed)
    generators = random_generators(rng, graded=True)
    lattice, fibres = tp.Lattice(generators), sorted(fibres_up_to(generators, 9), key=len)
    for fibre in fibres[-3:]:
        cost = rng.integers(-2, 3, (rng.integers(1, 3), lattice.width)) * rng.integers(0, 2, lattice.width)
        anywhere = fibre[0] + rng.integers(-9, 10, len(generators)) @ generators
        for ties, key in ("4ti2", lambda point: [-entry for entry in point]), ("grevlex", grevlex):
            expected = min(fibre, key=lambda point: ((cost @ point).tolist(), key(point)))
            best = tp.minimize(lattice, cost, point=anywhere, ties=ties)
            assert (best.point, best.costs) == (expected, tuple(cost @ expected))


@pytest.mark.parametrize("seed", range(60))
def test_programs_of_any_signs_agree_with_highs(seed):
    rng = np.random.default_rng(seed)
    width = rng.integers(3, 8)
    matrix, cost = rng.integers(-2 * (seed % 3), 7, (rng.integers(1, 4), width)), rng.integers(-1, 5, width)
    rhs, free = rng.integers(-3, 40, len(matrix)), [0] * (seed % 4 == 0)
    best = tp.minimize(tp.Lattice.kernel(matrix, free), cost, rhs=rhs)

    def within(size):
        lower = np.where(np.isin(range(width), free), -size, 0)
        return milp(cost, constraints=LinearConstraint(matrix, rhs, rhs), integrality=1, bounds=(lower, size))

    near, far = within(300), within(900)
    assert best.status == ("infeasible" if far.x is None else "unbounded" if far.fun < near.fun - 0.5 else "optimal")
    if best:
        assert best.cost == round(far.fun) == cost @ best.point
        assert (matrix @ best.point == rhs).all() and min(best.point[len(free) :]) >= 0


@pytest.mark.parametrize("backend", [FOURTI2, "sympy"])
def test_another_backend_reaches_the_same_point_by_a_groebner_basis(backend):
    problem = {"matrix": [[1, 1, 1, 1], [1, 5, 10, 25]], "cost": [0, 1, 0, 1], "rhs": [11, 99]}
    assert tp.minimize(**problem, backend=backend).point == tp.minimize(**problem).point == (4, 1, 4, 2)


@pytest.mark.parametrize("seed", range(20))
def test_the_optimum_is_the_normal_form_even_in_an_infinite_fibre(seed):
    rng = np.random.default_rng(seed)
    matrix, cost, point = rng.integers(-4, 6, (2, 5)), rng.integers(0, 3, 5), rng.integers(0, 30, 5)
    for ties in "4ti2", "grevlex":
        reduced = tp.ToricIdeal(matrix).normal_form(point, cost, ties=ties)
        assert tp.minimize(matrix, cost, point=point, ties=ties).point == tuple(reduced)


def test_the_frobenius_number_of_a_hard_knapsack_is_the_last_infeasible_value():
    # Aardal and Lenstra, "Hard equality constrained integer knapsacks", instance cuww1.
    statuses = [tp.minimize(KNAPSACK, [1, 0, 0, 0, 0], rhs=[89_643_481 + k]).status for k in range(3)]
    assert statuses == ["infeasible", "optimal", "optimal"]


def test_one_normal_form_does_not_wait_for_a_hopeless_groebner_basis():
    point = [9000, 5000, 100, 7, 3]
    a, total = KNAPSACK[0], int(np.dot(KNAPSACK[0], point))
    # With none of the first variable, the second and the last two decide the third.
    second, fourth = np.meshgrid(range(60), range(total // a[3] + 1))
    found = []
    for last in range(total // a[4], total // a[4] - 420, -1):
        rest = total - a[4] * last - a[1] * second - a[3] * fourth
        for place in zip(*np.nonzero((rest >= 0) & (rest % a[2] == 0)), strict=True):
            found.append((0, second[place], rest[place] // a[2], fourth[place], last))
    least = tp.ToricIdeal(KNAPSACK, timeout=120).normal_form(point, order=[1, 0, 0, 0, 0])
    assert tuple(least) == min(found, key=grevlex)


def test_entries_of_any_size_are_exact():
    scale, coins = 10**30, [6, 10, 15]
    expected = min((p for p in product(range(20), repeat=3) if np.dot(coins, p) == 101), key=sum)
    best = tp.minimize([[scale * coin for coin in coins]], [scale + 1] * 3, rhs=[101 * scale])
    assert (best.point, best.cost) == (expected, (scale + 1) * sum(expected))
    assert tp.minimize([[2**70, 2**70 + 1]], [1, 0], rhs=[7 * 2**70 + 3]).point == (4, 3)
    assert tp.minimize([coins], [1, 1, 1], rhs=[15 * scale + 1]).point == (1, 1, scale - 1)


def test_the_cheapest_table_is_found_by_name(tmp_path):
    model = tp.table_model((2, 2))
    best = tp.minimize(model, [[0, 1], [1, 0]], point=[[1, 4], [2, 0]])
    assert (best.point, best.cost, best.labels[1]) == ((3, 2, 0, 2), 2, (0, 1))
    assert tp.load(best.save(tmp_path / "best.tpz")).point == best.point


def test_an_unbounded_relaxation_without_an_integer_point_is_infeasible():
    assert tp.minimize([[2, -2, 0], [0, 0, 1]], [-1, 0, 0], rhs=[1, 0]).status == "infeasible"
    assert tp.minimize([[1, -1, 0, 0], [0, 0, 2, 3]], [-1, 0, 0, 0], rhs=[0, 1]).status == "infeasible"
    assert tp.minimize([[1, -1, 0, 0], [0, 0, 2, 3]], [-1, 0, 0, 0], rhs=[0, 2]).status == "unbounded"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "by a point or by a right-hand side"),
        ({"rhs": [1], "point": [1, 0]}, "not by both"),
        ({"rhs": [1, 2]}, "has 2 entries"),
        ({"point": [1.5, 0]}, "integers"),
        ({"rhs": [1], "ties": "lex"}, "ties must be"),
    ],
)
def test_a_program_that_is_badly_stated_is_refused(arguments, message):
    with pytest.raises(tp.InputError, match=message):
        tp.minimize([[1, 1]], [1, 2], **arguments)


def test_a_lattice_of_generators_has_no_right_hand_side():
    with pytest.raises(tp.InputError, match="name the fibre by a point"):
        tp.minimize(tp.Lattice([[1, -1]]), [1, 2], rhs=[3])


def test_a_cost_that_is_unbounded_below_is_no_term_order():
    with pytest.raises(tp.InputError, match="unbounded"):
        tp.groebner_basis([[1, 2, -3]], [0, -1, 0])
