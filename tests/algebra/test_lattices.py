from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy

import toricperm as tp
from tests.backend_marks import EXTERNAL
from tests.lattice_oracle import connects, coset_key, fibres_up_to, random_generators, rows

EVEN = [[2, -2, 0], [0, 1, -1]]


@pytest.mark.parametrize("seed", range(20))
def test_a_lattice_holds_exactly_the_combinations_of_its_generators(seed):
    rng = np.random.default_rng(seed)
    generators = random_generators(rng, graded=seed % 2)
    lattice, key = tp.Lattice(generators), coset_key(generators)
    halves = rng.integers(-3, 4, (30, len(generators))) @ generators // rng.integers(1, 4, (30, 1))
    assert [vector in lattice for vector in halves] == [not any(key(vector)) for vector in halves]
    factors = [int(f) for f in sympy.matrices.normalforms.invariant_factors(sympy.Matrix(generators)) if f]
    assert (lattice.rank, lattice.index) == (len(factors), abs(np.prod(factors)))
    assert tp.Lattice(lattice.basis) == lattice


@pytest.mark.parametrize("seed", range(16))
def test_the_basis_of_a_lattice_connects_every_fibre_and_needs_each_move(seed):
    generators = random_generators(np.random.default_rng(seed), graded=True)
    lattice = tp.Lattice(generators)
    basis = tp.markov_basis(lattice)
    moves, fibres = basis.to_array(), fibres_up_to(generators, 7)
    assert basis.complete and basis.minimal and tp.verify(lattice, basis)
    assert all(connects(moves, fibre) for fibre in fibres)
    for row, move in enumerate(moves):
        others, check = np.delete(moves, row, 0), tp.verify(lattice, np.delete(moves, row, 0))
        assert not check and check.witness[0] - check.witness[1] in lattice
        assert not any(connects(others, fibre) for fibre in fibres if tuple(np.maximum(move, 0)) in fibre)


@pytest.mark.parametrize("seed", range(12))
def test_the_ideal_of_a_lattice_is_the_saturation_of_its_generators(seed):
    generators = random_generators(np.random.default_rng(seed), graded=False, width=3)
    ideal, t = tp.ToricIdeal(tp.Lattice(generators)), sympy.Symbol("t")
    x = ideal.variables
    sides = [
        [sympy.prod(v ** max(int(s * e), 0) for v, e in zip(x, g, strict=True)) for s in (1, -1)] for g in generators
    ]
    eliminating = sympy.groebner([a - b for a, b in sides] + [t * sympy.prod(x) - 1], t, *x, order="lex")
    expected = {f for f in eliminating.exprs if t not in f.free_symbols}
    assert set(ideal.groebner_basis("lex").to_sympy()) == expected
    assert set(sympy.groebner(ideal.generators.to_sympy(), *x, order="lex").exprs) == expected
    assert all(f in ideal for f in expected)
    moves = ideal.generators.to_array()
    assert not any(tp.verify(ideal, np.delete(moves, row, 0)) for row in range(len(moves)))


@pytest.mark.parametrize("backend", EXTERNAL)
@pytest.mark.parametrize("generators", [[[2, -1, -1, 0], [0, 2, 0, -2], [1, 1, -3, 1]], [[2, 1, 0], [0, 3, -1]]])
def test_every_backend_gives_the_same_bases_of_a_lattice(generators, backend):
    lattice = tp.Lattice(generators)
    assert tp.markov_basis(lattice, backend).moves == tp.markov_basis(lattice).moves
    cost = [-1, 2, 1, 0][: lattice.width] if lattice.width == 4 else [0, 1, 0]
    theirs, ours = (tp.groebner_basis(lattice, cost, ties="4ti2", backend=name) for name in (backend, "native"))
    assert theirs.moves == ours.moves


@pytest.mark.parametrize("seed", range(20))
def test_a_free_variable_is_the_difference_of_two_that_are_not(seed):
    rng = np.random.default_rng(seed)
    generators = random_generators(rng, graded=seed % 2, width=4)
    free = rng.choice(4, rng.integers(1, 4), replace=False).tolist()
    lattice, identity = tp.Lattice(generators, free), np.eye(4, dtype=int)
    pairs = np.hstack([identity[free], np.eye(len(free), dtype=int)])

    def split(moves):
        return np.vstack([np.pad(moves, ((0, 0), (0, len(free)))), pairs])

    moves = tp.markov_basis(lattice).to_array()
    mixed = rng.integers(-1, 2, (len(moves), len(moves))) @ moves
    for tried in moves, moves[1:], moves[:-1], mixed, generators:
        assert bool(tp.verify(lattice, tried)) == bool(tp.verify(tp.Lattice(split(generators)), split(tried)))
    assert tp.verify(lattice, moves) and tp.verify(lattice, tp.groebner_basis(lattice))


def test_with_only_free_variables_any_basis_of_the_lattice_will_do():
    lattice = tp.Lattice(EVEN, free=range(3))
    assert tp.Lattice(tp.markov_basis(lattice), range(3)) == lattice == tp.Lattice(tp.groebner_basis(lattice), range(3))
    assert tp.verify(lattice, EVEN) and not tp.verify(lattice, [[4, -4, 0], [0, 1, -1]])
    assert tp.minimize(lattice, [1, 1, 1], point=[5, -9, 1]).cost == -3
    assert tp.minimize(lattice, [1, 0, 0], point=[5, -9, 1]).status == "unbounded"


def test_a_saturated_lattice_serves_wherever_a_matrix_does():
    cubic = tp.Lattice([[1, -2, 1, 0], [0, 1, -2, 1]])
    assert tp.markov_basis(cubic).moves == tp.markov_basis([[1, 1, 1, 1], [0, 1, 2, 3]]).moves
    assert tp.fibre(cubic, [1, 0, 0, 1]).count() == 2
    assert tp.ToricIdeal(cubic).degree == 3


def test_the_degree_of_a_lattice_ideal_counts_its_components():
    assert tp.ToricIdeal(tp.Lattice(EVEN)).degree == 2
    assert [1, -1, 0] not in tp.ToricIdeal(tp.Lattice(EVEN))


def test_what_needs_a_matrix_refuses_another_lattice():
    with pytest.raises(tp.InputError, match="index 2"):
        tp.fibre(tp.Lattice(EVEN), [1, 1, 1])
    with pytest.raises(tp.InputError, match="free variables"):
        tp.ToricIdeal(tp.Lattice.kernel([[1, 2]], free=[0]))
    with pytest.raises(tp.InputError, match="need a matrix"):
        tp.markov_basis(tp.Lattice(EVEN)).classes()


def test_a_vector_of_the_saturation_is_no_move():
    assert tp.verify(tp.Lattice(EVEN), [[1, -1, 0], [0, 1, -1]]).outside_kernel == (0,)
    with pytest.raises(tp.InputError, match=r"row 1 .* not in the lattice"):
        tp.markov_basis(tp.Lattice(EVEN), start=[[1, -1, 0]])
    assert tp.markov_basis(tp.Lattice(EVEN), start=EVEN).moves == tp.markov_basis(tp.Lattice(EVEN)).moves


def test_a_lattice_keeps_the_names_of_its_variables():
    lattice = tp.Lattice(pd.DataFrame(EVEN, columns=list("abc")), free=["c"])
    assert (lattice.free, list(tp.markov_basis(lattice).labels)) == ((2,), list("abc"))
    assert {"b": 2, "a": -2} in lattice
    for free in ["d"], [3], [-1], [True], "c", 2:
        with pytest.raises(tp.InputError, match="free"):
            tp.Lattice(pd.DataFrame(EVEN, columns=list("abc")), free)


def test_a_lattice_stops_at_a_degree():
    basis = tp.markov_basis(tp.Lattice(EVEN), max_degree=1)
    assert (rows(basis), basis.truncated) == ({(0, 1, -1)}, True)
    assert tp.verify(tp.Lattice(EVEN), basis, max_degree=1).is_markov_basis is None


def test_a_saved_basis_keeps_its_proof_only_for_its_own_lattice(tmp_path):
    lattice = tp.Lattice(EVEN)
    for basis in tp.groebner_basis(tp.Lattice(EVEN, [0])), tp.markov_basis(lattice):
        assert tp.load_basis(path := basis.save(tmp_path / "even.tpz")) == basis
    assert tp.load_basis(path, tp.Lattice([[2, 0, -2], [0, 1, -1]])).complete
    assert not tp.load_basis(path, lattice.saturation()).complete
    assert not tp.load_basis(path, tp.Lattice(EVEN, [1])).complete


def test_a_stopped_run_on_a_lattice_hands_over_moves_of_it():
    basis = tp.Lattice.kernel(tp.model("bi-L", 5)).basis
    lattice = tp.Lattice(np.vstack([2 * basis[0], basis[1:]]))
    with pytest.raises(tp.Stopped) as stop:
        tp.markov_basis(lattice, timeout=0.5)
    partial = stop.value.partial
    assert partial is None or (not partial.complete and all(move in lattice for move in partial.to_array()[:50]))


def test_stored_results_still_open():
    stored = Path(__file__).parents[1] / "stored"
    basis = tp.load_basis(stored / "lattice-basis.tpz")
    assert (basis.lattice, rows(basis), basis.complete) == (tp.Lattice(EVEN), {(0, 1, -1), (2, -2, 0)}, True)
    assert tp.load_basis(stored / "one-fibre.tpz.partial").title.startswith(
        "Markov basis TRUNCATED to one fibre: 1 move"
    )
    assert tp.load(stored / "optimum.tpz", tp.Optimum).point == (4, 0, 2, 3)
