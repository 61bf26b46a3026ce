"""Long fits stop when told to, and hopeless ones are refused or left out at once."""

import json
from itertools import combinations_with_replacement, permutations

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import toricperm as tp
from toricperm.algebra.ideals import hilbert_series
from toricperm.estimation import newton
from toricperm.estimation.toric import tie_breaking
from toricperm.inference import comparison
from toricperm.inference.fit_task import model_for
from toricperm_backends.blas import one_blas_thread
from toricperm_backends.budget import Budget


def ballots(n, count, length=None):
    rng = np.random.default_rng(n)
    rows = [np.argsort(rng.gumbel(size=n) + np.arange(n) / n)[:length] for _ in range(count)]
    return tp.Ballots.tally([f"i{item:02}" for item in range(n)], rows)


@pytest.mark.parametrize(
    ("model", "length", "options"),
    [
        ("bi-L", 3, {}),
        ("bi-S", None, {"search_order": True}),
        ("birkhoff", None, {"method": "ips"}),
        ("plackett-luce", None, {"method": "mm"}),
    ],
)
def test_every_method_obeys_a_timeout(model, length, options):
    with pytest.raises(tp.Stopped, match="time limit"):
        tp.fit(model, ballots(6, 50, length), timeout=1e-9, **options)


def test_a_refit_obeys_the_budget_of_the_job_that_runs_it():
    fitted, budget = tp.fit("birkhoff", ballots(5, 50, 2)), Budget()
    budget.cancel("enough")
    with pytest.raises(tp.Stopped, match="enough"):
        fitted._refitted(fitted.data, budget)
    assert fitted.refit(fitted.data).log_likelihood == fitted.log_likelihood


def test_an_interrupted_comparison_prints_the_fits_that_finished(cli, monkeypatch, tmp_path):
    def interrupted_at_bi_s(name, *arguments):
        if name == "bi-S":
            raise KeyboardInterrupt
        return model_for(name, *arguments)

    monkeypatch.setattr(comparison, "model_for", interrupted_at_bi_s)
    (votes := tmp_path / "votes.csv").write_text("".join(",".join(o) + "\n" for o in permutations("ABCD")))
    (earlier := tmp_path / "out.csv").write_text("earlier")
    run = cli("compare", votes, "--no-search-order", "--json", "--output", earlier)
    assert (run.status, earlier.read_text()) == (3, "earlier")
    assert [fit["model"] for fit in json.loads(run.out)] == ["L", "S", "bi-L"]
    assert "Not fitted: bi-S, birkhoff" in run.err


def test_compare_leaves_out_a_slow_fit_unless_it_is_named(monkeypatch):
    monkeypatch.setattr(comparison, "_SECONDS_UNASKED", 0.001)
    data = ballots(5, 50, 2)
    found = tp.compare(data)
    assert [fit.name for fit in found] == ["L", "S", "plackett-luce", "mallows", "second-order"]
    assert "--models" in found.omitted[0] and not found.failed
    assert tp.compare(data, ["birkhoff"])[0].name == "birkhoff"


@pytest.mark.parametrize("n", [28, 60, 300])
def test_many_items_leave_only_the_models_that_need_no_whole_lattice(n):
    data = ballots(n, 30)
    with pytest.raises(tp.TooLarge, match=f"a fit of bi-L to {n} items"):
        tp.fit("bi-L", data)
    assert [fit.name for fit in tp.compare(data)] == ["L", "S"] * (n <= 62) + ["plackett-luce", "mallows"]


def test_overlapping_jobs_give_blas_its_threads_back():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_a_search_gives_blas_its_threads_back():
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        tp.fit("bi-L", ballots(5, 30), search_order=True)
        assert threadpool_info()[: len(before)] == before


@pytest.mark.parametrize("length", [None, 3])
def test_giving_up_on_poor_orders_keeps_the_best(length):
    data = ballots(5, 200, length)
    orders = [order for order in permutations(data.items) if order[0] < order[1] and order[3] < order[4]]
    best = max(tp.fit("bi-S", data.reordered(order)).log_likelihood for order in orders)
    assert tp.fit("bi-S", data, search_order=True).log_likelihood == pytest.approx(best, abs=1e-2)


@pytest.mark.parametrize("model", ["L", "S"])
def test_dropping_vanished_ways_through_ties_keeps_the_maximum(model, monkeypatch):
    rng, names = np.random.default_rng(1), list("ABCDEFGH")
    approved = [[set(rng.permutation(names)[:size].tolist())] for size in (2, 3, 3, 4, 5, 5, 6, 6)]
    data = tp.read_rankings(approved, partial="top-k", items=names)
    quick = tp.fit(model, data, method="em").log_likelihood
    monkeypatch.setattr(tie_breaking, "_ROUNDS_BETWEEN_CUTS", newton.MAX_STEPS**2)
    assert quick == pytest.approx(tp.fit(model, data, method="em").log_likelihood, abs=1e-3)


@pytest.mark.parametrize(("name", "n", "degrees"), [("birkhoff", 4, 5), ("inversion", 5, 3)])
def test_the_cones_of_the_hilbert_series_count_the_fibres(name, n, degrees, monkeypatch):
    monkeypatch.setattr(hilbert_series, "_MONOMIALS_WORTH_A_KERNEL", 1)
    model = tp.model(name, n)
    columns = [int.from_bytes(bytes(column), "big") for column in model.matrix.toarray().astype(int).T.tolist()]
    fibres = [len(set(map(sum, combinations_with_replacement(columns, d)))) for d in range(degrees + 1)]
    assert model.ideal().hilbert_series().coefficients(degrees + 1) == fibres


def test_a_basis_of_too_many_columns_is_refused_before_the_matrix_is_listed():
    model = tp.model("bi-L", 10)
    with pytest.raises(tp.TooLarge, match="3,628,800 columns"):
        model.markov_basis()
    assert "design" not in vars(model)
