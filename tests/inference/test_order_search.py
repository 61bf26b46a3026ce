from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest

import toricperm as tp
from tests import ballot_oracle as brute
from tests import oracle
from toricperm.inference import order_search


def drawn_from(name, n, total, rng):
    matrix = oracle.ranking_matrix(name, n)
    weights = np.exp(rng.normal(0, 0.4, len(matrix)) @ matrix)
    return brute.tallied(brute.all_orderings(n), rng.multinomial(total, weights / weights.sum()))


@pytest.mark.parametrize("name", ["bi-L", "bi-S"])
@pytest.mark.parametrize("kind", ["complete", "sparse", "top-k", "constrained"])
def test_the_search_up_to_symmetry_finds_the_best_of_all_orders(name, kind):
    rng, poset = np.random.default_rng(0), None
    n = 5 if kind == "complete" else 4
    ballots = drawn_from("L", n, 12 if kind == "sparse" else 400, rng)
    if kind == "top-k":
        ballots = brute.blurred(ballots, rng, ties=False)
    if kind == "constrained":
        places = np.argsort(ballots.orderings, axis=1)
        ballots, poset = ballots.where(places[:, 0] < places[:, 2]), tp.Poset([("A", "C")])
    best = max(tp.fit(name, ballots.reordered(o), poset=poset).log_likelihood for o in permutations(ballots.items))
    fitted = tp.fit(name, ballots, search_order=True, poset=poset)
    assert fitted.log_likelihood == pytest.approx(best, abs=1e-4)
    assert (fitted.order_search.exhaustive, fitted.order_search.orders_fitted) == (True, 15 if n == 5 else 3)
    assert fitted.p_value is None and "chosen from the data" in str(fitted)
    assert fitted.refit(fitted.data).items == fitted.items


def test_local_search_recovers_a_hidden_order_on_any_executor(monkeypatch):
    monkeypatch.setattr(order_search, "EXHAUSTIVE_ITEMS", 3)
    ballots = drawn_from("bi-S", 6, 20_000, np.random.default_rng(1)).reordered("DAFBEC")
    fitted = tp.fit("bi-S", ballots, search_order=True)
    assert fitted.model._equivalent_order(fitted.items) == tuple("ABCDEF")
    assert "local search" in str(fitted)
    with ThreadPoolExecutor(3) as executor:
        again = tp.fit("bi-S", ballots, search_order=True, executor=executor)
    assert (again.items, again.order_search) == (fitted.items, fitted.order_search)
