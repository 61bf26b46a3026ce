from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toricperm as tp
from tests import oracle
from tests.poset_oracle import generating_relations
from toricperm.combinatorics.posets.ideal_lattice import IdealLattice, count_ideals


@st.composite
def posets(draw):
    elements, pairs = draw(generating_relations(2, 6))
    n, relations = len(elements), [(a - 1, b - 1) for a, b in pairs]
    return n, relations, [sum(1 << a for a, b in relations if b == item) for item in range(n)]


@given(posets())
def test_ideals_are_the_sets_closed_downwards(poset):
    n, relations, masks = poset
    closed = [s for s in range(2**n) if all(s >> a & 1 for a, b in relations if s >> b & 1)]
    lattice = IdealLattice.from_predecessors(masks)
    assert lattice.masks.tolist() == sorted(closed, key=int.bit_count)
    assert count_ideals(masks) == len(closed)
    assert np.flatnonzero(lattice.index_of(np.arange(2**n)) >= 0).tolist() == closed
    steps = zip(lattice.masks[lattice.sources], lattice.items.tolist(), lattice.masks[lattice.targets], strict=True)
    assert sorted(steps) == [
        (s, x, s | 1 << x) for s in closed for x in range(n) if s ^ 1 << x > s and s | 1 << x in closed
    ]


@given(posets())
def test_paths_are_the_linear_extensions_in_order(poset):
    n, relations, masks = poset
    expected = np.array(oracle.orderings(n, [(a + 1, b + 1) for a, b in relations])) - 1
    lattice = IdealLattice.from_predecessors(masks)
    paths = lattice.paths()
    assert np.array_equal(lattice.items[paths], expected)
    assert np.array_equal(lattice.edges_of(expected), paths)
    assert np.array_equal(lattice.paths_at(range(len(expected))), paths)
    assert lattice.path_index(paths).tolist() == list(range(lattice.path_count))


@given(posets())
def test_spanning_paths_are_a_basis_of_all_paths(poset):
    lattice = IdealLattice.from_predecessors(poset[2])
    chosen, every = lattice.spanning_paths(), lattice.paths()
    ranks = [np.linalg.matrix_rank(np.eye(lattice.edge_count)[p].sum(axis=1)) for p in (chosen, every)]
    assert ranks == [len(chosen)] * 2
    assert set(map(tuple, chosen)) <= set(map(tuple, every))


def test_edges_end_at_padding_a_repeat_or_a_broken_constraint():
    lattice = IdealLattice.from_predecessors([0, 0, 0b10])
    edges = lattice.edges_of(np.array([[1, 2, -1], [0, 0, 1], [0, 2, 1], [2, 0, 1]]))
    assert (edges >= 0).sum(axis=1).tolist() == [2, 1, 1, 0]


def test_two_long_chains_have_binomially_many_paths():
    chains = [0 if item % 31 == 0 else 1 << item - 1 for item in range(62)]
    lattice = IdealLattice.from_predecessors(chains)
    assert (len(lattice), lattice.path_count) == (32 * 32, comb(62, 31))


@pytest.mark.parametrize(
    ("masks", "cause"),
    [
        ([0] * 40, "1,099,511,627,776 sets"),
        ([0 if item % 5 == 0 else 1 << item - 1 for item in range(60)], f"{6**12:,} sets"),
        ([0] * 63, "limit of 62 items"),
        ([0b10, 0b01, 0], "cycle through the items 1, 2"),
        ([0b100, 0], "not among the 2 items"),
    ],
)
def test_what_cannot_be_listed_is_refused(masks, cause):
    with pytest.raises(tp.InputError, match=cause):
        IdealLattice.from_predecessors(masks)
