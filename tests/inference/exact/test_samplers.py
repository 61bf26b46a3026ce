from collections import Counter
from itertools import permutations
from math import comb

import numpy as np
import pytest
from scipy.special import gammaln

import toricperm as tp
from tests import oracle
from tests.inference.exact.brute_force import agreement, counts_of, null_law, ranking_case
from toricperm.combinatorics.exchanges import Sweep
from toricperm.inference.exact.listing import Listing, Setting, list_cells
from toricperm.inference.exact.samplers import short_moves
from toricperm.inference.exact.samplers.ballot_chain import BallotChain
from toricperm.inference.exact.samplers.count_chain import CountChain
from toricperm.inference.exact.samplers.independent import IndependentDraws
from toricperm.inference.exact.samplers.mixture_chain import MixtureChain
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.sparse_rows import SparseRows

UNLIKELY = 1e-4
TOTALS = {"L": 26, "S": 9, "bi-L": 12, "bi-S": 8, "birkhoff": 6, "inversion": 4}
CONSTRAINTS = ((1, 3), (2, 3), (2, 4))


def stream():
    return np.array([1], np.uint64)


def draws_of(fit, sampler, count=6000, spacing=60):
    setting = Setting(fit, list_cells(fit))
    tables = sampler.run(stream(), sampler.state_of(fit.data), count, spacing).tables
    columns = fit.model._columns_of(setting.outcomes(tables))
    dense = np.zeros((count, fit.model.outcome_count), int)
    dense[np.arange(count).repeat(np.diff(tables.starts)), columns] = tables.counts
    return list(map(tuple, dense.tolist()))


@pytest.fixture(scope="module", params=oracle.MODELS)
def case(request):
    return ranking_case(request.param, 4, TOTALS[request.param])


def test_matching_at_random_has_the_null_law_of_l():
    for n, total, relations in ((4, 26, ()), (5, 12, ()), (5, 9, CONSTRAINTS)):
        fit, law = ranking_case("L", n, total, relations)
        assert agreement(draws_of(fit, IndependentDraws.of(fit.ballots), 20_000), law) > UNLIKELY


def test_stopping_is_one_more_edge_for_top_k_ballots():
    rows = [(0, 1), (1, 0), (1, 0), (0, 1, 2), (1, 0, 2, 3, 4), (0, 1, 3, 2, 4), (2, 1, 0), (0,), (0, 1, 2, 4, 3)]
    outcomes = sorted({prefix for k in (1, 2, 3, 5) for prefix in permutations(range(5), k)})
    edges = [{(frozenset(o[:k]), o[k : k + 1]) for k in range(len(o) + 1)} for o in outcomes]
    law = null_law(oracle.indicator_matrix(edges), np.array([rows.count(o) for o in outcomes]))
    ballots = tp.Ballots.tally("ABCDE", [(*row, *[-1] * (5 - len(row))) for row in rows])
    tables = IndependentDraws.of(ballots).run(stream(), None, 8000, 1).tables
    draws = []
    for table in (tables.part(t, t + 1) for t in range(tables.size)):
        drawn = Counter({tuple(row[row >= 0].tolist()): c for row, c in zip(table.cells, table.counts, strict=True)})
        draws.append(tuple(drawn[o] for o in outcomes))
    assert len(law) > 10
    assert agreement(draws, law) > UNLIKELY
    assert tp.fit("L", ballots).exact_test().samples == len(law)


@pytest.mark.parametrize("informed", [0.0, 1.0])
def test_the_chain_on_a_markov_basis_has_the_null_law(case, informed):
    fit, law = case
    listing = list_cells(fit)
    basis = tp.markov_basis(listing.matrix).moves
    chain = CountChain.of(listing, basis, fit.total)
    proposals = chain.proposals._replace(informed=informed, order=np.arange(len(basis), dtype=np.uint32))
    chain = CountChain(listing, chain.moves, proposals, chain.entries)
    assert agreement(draws_of(fit, chain, spacing=1201), law) > UNLIKELY


@pytest.mark.parametrize(
    ("name", "n", "total", "relations"),
    [
        ("L", 5, 12, ()),
        ("S", 3, 14, ()),
        ("S", 4, 9, ()),
        ("S", 5, 7, ()),
        ("S", 5, 9, CONSTRAINTS),
        ("birkhoff", 4, 6, ()),
        ("birkhoff", 5, 4, ()),
        ("birkhoff", 5, 5, CONSTRAINTS),
        ("inversion", 4, 4, ()),
        ("inversion", 5, 4, CONSTRAINTS),
    ],
)
def test_the_chain_on_ballots_has_the_null_law(name, n, total, relations):
    fit, law = ranking_case(name, n, total, relations, sizes=(3, 150))
    assert (
        agreement(draws_of(fit, BallotChain.of(fit.model, fit.model._ballot_moves(), total), spacing=300), law)
        > UNLIKELY
    )


@pytest.mark.parametrize(
    ("name", "relations"), [("bi-L", ()), ("bi-S", ()), ("bi-L", CONSTRAINTS), ("bi-S", CONSTRAINTS)]
)
def test_moves_that_may_not_connect_keep_the_null_law_on_what_they_reach(name, relations):
    fit, law = ranking_case(name, 5, 8, relations)
    draws = draws_of(fit, BallotChain.of(fit.model, fit.model._ballot_moves(), fit.total), spacing=200)
    reached = {table: law[table] for table in set(draws)}
    assert len(reached) > 2
    assert agreement(draws, {table: p / sum(reached.values()) for table, p in reached.items()}) > UNLIKELY


@pytest.mark.parametrize(
    ("name", "degree", "kind"),
    [
        ("bi-L", 2, Sweep.REGIONS),
        ("bi-S", 2, Sweep.REGIONS),
        ("inversion", 2, Sweep.BLOCKS),
        ("birkhoff", 2, Sweep.CYCLES),
        ("birkhoff", 3, Sweep.TRIPLES),
    ],
)
def test_each_exchange_connects_the_fibres_of_its_degree(name, degree, kind):
    matrix, model, rng = oracle.ranking_matrix(name, 5), tp.model(name, 5), np.random.default_rng(0)
    rules = BallotChain.of(model, model._ballot_moves(), degree).rules._replace(sweeps=np.array([kind], np.int64))
    sizes = []
    for counts in rng.multinomial(degree, np.full(120, 1 / 120), 240 // degree**2):
        law = null_law(matrix, counts)
        tables = (
            BallotChain(1, rules, degree)
            .run(stream(), model.orderings().astype(np.int8).repeat(counts, 0), 400, 20)
            .tables
        )
        seen = {
            counts_of(model, tp.Ballots.tally("abcde", t.cells, t.counts))
            for t in map(tables.part, range(0, 400, 2), range(1, 401, 2))
        }
        assert seen == set(law)
        sizes.append(len(law))
    assert max(sizes) > 1


@pytest.mark.parametrize("name", oracle.MODELS)
def test_every_round_keeps_the_statistics_of_nine_items(name):
    model, rng = tp.model(name, 9), np.random.default_rng(0)
    ballots = np.argsort(np.arange(9) + 3 * rng.normal(size=(60, 9)), axis=1).astype(np.int8)
    before = ballots.copy()
    BallotChain.of(model, model._ballot_moves(), 60).run(stream(), ballots, 1, 300)
    totals = [
        Counter(f for row in each + 1 for f in oracle.features(name, tuple(row.tolist()))) for each in (before, ballots)
    ]
    assert totals[0] == totals[1]
    assert sorted(before.tolist()) != sorted(ballots.tolist())


def test_the_sweeps_of_a_mixture_chain_reach_what_the_listed_moves_do_not():
    fit, law = ranking_case("S", 4, 9)
    listing = list_cells(fit)
    one_move = tp.markov_basis(listing.matrix).moves.take(np.arange(1))
    chain = MixtureChain.around(CountChain.of(listing, one_move, 9), fit.model, fit.model._ballot_moves(), 9)
    counts, rng, draws = chain.state_of(fit.data), np.random.default_rng(0), []
    words = stream()
    for _ in range(400):
        chain._sweep_subsample(words, counts, rng)
        draws.append(counts_of(fit.model, tp.Ballots.tally("abcd", listing.outcomes, counts)))
    assert agreement(draws, law) > UNLIKELY


@pytest.mark.parametrize(
    ("move", "counts"),
    [
        ((1, 1, -1, -1), (2, 7, 3, 1)),
        ((1, 1, -1, -1), (40, 70, 55, 30)),
        ((1, 1, -1, -1), (1, 900, 12, 15)),
        ((1, 1, -1, -1), (3000, 9000, 4000, 5000)),
        ((1, -2, 1), (1, 4, 2)),
        ((1, -2, 1), (0, 400, 0)),
        ((1, -1), (7, 0)),
        ((3, -1, -2), (0, 9, 500)),
        ((1, 1, 1, -1, -1, -1), (5000, 9000, 100, 20000, 30000, 150)),
    ],
)
def test_one_step_has_the_conditional_law_along_its_move(move, counts):
    move, counts = np.array(move), np.array(counts)
    line = counts + np.outer(np.arange(-counts.max(), counts.max() + 1), move)
    line = line[(line >= 0).all(axis=1)]
    weights = np.exp((logs := -gammaln(line + 1).sum(axis=1)) - logs.max())
    law = dict(zip(line[:, 0].tolist(), weights / weights.sum(), strict=True))
    listing = Listing(np.arange(len(move)), None, np.full(len(move), 100.0))
    tables = (
        CountChain.of(listing, SparseRows.from_dense([move]), counts.sum()).run(stream(), counts, 200_000, 1).tables
    )
    firsts = tables.starts[:-1]
    assert agreement((tables.counts[firsts] * (tables.cells[firsts] == 0)).tolist(), law) > UNLIKELY


def test_short_moves_hold_all_basic_moves_of_a_three_way_table():
    model = tp.table_model((4, 4, 4), [(0, 1), (0, 2), (1, 2)])
    moves = short_moves.lattice_moves(list_cells(tp.fit(model, np.ones(64, int))))
    degrees = tidy(moves).positive_part().dot(np.ones(64, int))
    assert np.count_nonzero(degrees == 4) == comb(4, 2) ** 3


@pytest.mark.parametrize("name", oracle.MODELS)
def test_short_moves_span_the_kernel(name):
    listing = list_cells(fit := tp.fit(tp.model(name, 5), np.ones(120, int)))
    moves = short_moves.checked(
        listing, short_moves.low_degree_moves(listing), short_moves.hexagons(listing)
    ).to_dense()
    assert not (oracle.ranking_matrix(name, 5) @ moves.T).any()
    assert np.linalg.matrix_rank(moves.T @ moves) == fit.df
