import numpy as np
import pytest

import toricperm as tp
from tests import ballot_oracle as brute
from tests import oracle
from toricperm.estimation import newton
from toricperm.estimation.toric import facial, likelihood, scaling, transport

RELATIONS = [(1, 3), (2, 3), (2, 5)]


def sparse_counts(rng, cells, total):
    return rng.multinomial(total, rng.dirichlet(np.full(cells, 0.5)))


def assert_is_the_extended_mle(fitted, matrix, counts):
    """Birch's theorem: the right statistics, and logarithms in the row space on the facial set."""
    face, expected = brute.facial_set(matrix, counts), fitted.expected()
    rows = np.vstack([matrix, np.ones(len(counts))])[:, face]
    assert ((expected > 0) == face).all()
    assert matrix @ expected == pytest.approx(matrix @ counts, abs=1e-5)
    logs = np.log(expected[face])
    assert rows.T @ np.linalg.lstsq(rows.T, logs)[0] == pytest.approx(logs, abs=1e-6)
    assert fitted.df == face.sum() - np.linalg.matrix_rank(rows)
    assert fitted.on_boundary == (not face.all())
    assert fitted.pearson == pytest.approx(((counts - expected)[face] ** 2 / expected[face]).sum(), abs=1e-6)


@pytest.mark.parametrize("name", oracle.MODELS)
@pytest.mark.parametrize("cutting_planes", [False, True])
def test_sparse_data_are_fitted_on_their_facial_set(name, cutting_planes, monkeypatch):
    if cutting_planes:
        monkeypatch.setattr(facial, "_EDGES_FOR_ONE_PROGRAMME", 0)
    rng, matrix = np.random.default_rng(cutting_planes), oracle.ranking_matrix(name, 5)
    for total in (1, 2, 3, 4, 5, 7, 10, 14, 20, 40, 400):
        counts = sparse_counts(rng, 120, total)
        assert_is_the_extended_mle(tp.fit(tp.model(name, 5), counts), matrix, counts)


@pytest.mark.parametrize("name", oracle.MODELS)
def test_constrained_models_are_fitted_on_the_linear_extensions(name):
    rng, matrix = np.random.default_rng(1), oracle.ranking_matrix(name, 5, RELATIONS)
    listed = np.array(oracle.orderings(5, RELATIONS)) - 1
    poset = tp.Poset([(brute.NAMES[a - 1], brute.NAMES[b - 1]) for a, b in RELATIONS])
    for total in (4, 10, 300):
        counts = sparse_counts(rng, len(listed), total)
        assert_is_the_extended_mle(tp.fit(name, brute.tallied(listed, counts), poset=poset), matrix, counts)


def test_a_ballot_that_breaks_a_constraint_is_named():
    with pytest.raises(tp.InputError, match='ballot C > B > A breaks the constraint that "A" comes before "B"'):
        tp.fit("S", [list("ABC"), list("CBA")], poset=tp.Poset([("A", "B")]))


@pytest.mark.parametrize("name", oracle.MODELS)
@pytest.mark.parametrize("total", [12, 2000])
def test_proportional_scaling_reaches_the_same_estimate(name, total):
    counts = sparse_counts(np.random.default_rng(total), 24, total)
    fitted = tp.fit(tp.model(name, 4), counts, method="ips")
    assert fitted.method == "ips"
    assert_is_the_extended_mle(fitted, oracle.ranking_matrix(name, 4), counts)


def some_expected_counts(fitted):
    """The counts under one of the laws that fit best, also where the ballots leave them open."""
    return fitted.total * np.exp(fitted._outcome_logs())


def test_the_partitions_of_scaling_are_those_of_the_model():
    sizes = {name: len(scaling.partitions(tp.model(name, 4)._family)) for name in oracle.MODELS}
    assert (sizes["L"], sizes["S"], sizes["birkhoff"], sizes["bi-L"], sizes["bi-S"]) == (4, 3, 4, 16, 16)


@pytest.mark.parametrize(("module", "limit", "method"), [(newton, "MAX_STEPS", None), (scaling, "MAX_CYCLES", "ips")])
def test_failure_to_converge_is_an_error(module, limit, method, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(tp.CouldNotFinish, match="did not converge"):
        tp.fit(tp.model("S", 4), np.arange(24) ** 2 + 1, method=method)


def test_conjugate_gradients_reach_the_same_estimate(monkeypatch):
    rng = np.random.default_rng(3)
    counts = sparse_counts(rng, 120, 60)
    tied = brute.blurred(brute.tallied(brute.all_orderings(5), 10 * counts), rng, ties=True)
    dense = tp.fit("L", tied).log_likelihood
    monkeypatch.setattr(likelihood, "_DENSE_PARAMETERS", 0)
    monkeypatch.setattr(transport, "_DENSE_SETS", 0)
    assert_is_the_extended_mle(tp.fit(tp.model("S", 5), counts), oracle.ranking_matrix("S", 5), counts)
    assert tp.fit("L", tied).log_likelihood == pytest.approx(dense, abs=1e-3)


def test_s_fitted_to_sparse_top_k_ballots_lies_in_the_closure_of_s():
    rng, listed, matrix = np.random.default_rng(0), brute.all_orderings(5), oracle.ranking_matrix("S", 5)
    for total in (3, 5, 8, 12, 20, 30):
        ballots = brute.blurred(brute.tallied(listed, sparse_counts(rng, 120, total)), rng, ties=False)
        fitted = tp.fit("S", ballots)
        assert (brute.facial_set(matrix, some_expected_counts(fitted)) == (some_expected_counts(fitted) > 0)).all()
        assert fitted.log_likelihood >= brute.marginal_maximum(matrix, ballots, listed) - 1e-4
        assert len(fitted.parameters()) <= fitted.free_parameters


@pytest.mark.parametrize("name", oracle.MODELS)
@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("total", [15, 600])
def test_partial_ballots_are_fitted_by_their_marginal_likelihood(name, ties, total):
    rng, listed = np.random.default_rng(total + ties), brute.all_orderings(4)
    ballots = brute.blurred(brute.tallied(listed, sparse_counts(rng, 24, total)), rng, ties=ties)
    fitted = tp.fit(name, ballots)
    chances = brute.agreement(ballots, listed) @ some_expected_counts(fitted) / ballots.total
    assert fitted.log_likelihood == pytest.approx(ballots.counts @ np.log(chances))
    assert fitted.log_likelihood >= brute.marginal_maximum(oracle.ranking_matrix(name, 4), ballots, listed) - 1e-4


@pytest.mark.parametrize("name", ["L", "S"])
@pytest.mark.parametrize("total", [15, 600])
def test_em_sums_over_ties_as_newton_does(name, total):
    rng, listed = np.random.default_rng(total), brute.all_orderings(5)
    ballots = brute.blurred(brute.tallied(listed, sparse_counts(rng, 120, total)), rng, ties=True)
    fitted = tp.fit(name, ballots, method="em")
    assert fitted.log_likelihood == pytest.approx(tp.fit(name, ballots).log_likelihood, abs=1e-3)


@pytest.mark.parametrize("name", oracle.MODELS)
def test_first_choices_determine_only_their_own_shares(name):
    fitted = tp.fit(name, tp.read_rankings({"A": 5, "B": 7, "C": 2, "D": 6}, partial="top-k"))
    assert (fitted.free_parameters, fitted.dimension, fitted.df) == (3, 3, 0)
    assert fitted.probability("B") == pytest.approx(7 / 20)
    assert fitted.determined_places == 1


def test_starts_that_disagree_are_reported():
    rng, listed = np.random.default_rng(0), brute.all_orderings(5)
    for _ in range(200):
        ballots = brute.blurred(brute.tallied(listed, sparse_counts(rng, 120, 12)), rng, ties=True)
        fitted = tp.fit("S", ballots)
        if len(fitted.estimate.maxima) > 1:
            break
    assert "several maxima" in str(fitted)
    assert fitted.log_likelihood == pytest.approx(max(fitted.estimate.maxima), abs=1e-3)


def test_any_matrix_is_fitted_with_the_row_of_ones_added():
    rng = np.random.default_rng(5)
    for _ in range(40):
        matrix = rng.integers(rng.integers(-2, 1), rng.integers(2, 5), (rng.integers(1, 5), rng.integers(2, 10)))
        counts = sparse_counts(rng, matrix.shape[1], rng.integers(1, 12))
        assert_is_the_extended_mle(tp.fit(matrix, counts), matrix, counts)


def test_nearly_collinear_rows_do_not_spoil_a_fit():
    years, counts = np.arange(2000, 2009), np.array([3, 9, 14, 30, 22, 17, 12, 9, 11])
    shifted = tp.fit([(years - 2004) ** k for k in (1, 2, 3)], counts)
    fitted = tp.fit([years**k for k in (1, 2, 3)], counts)
    assert (fitted.deviance, fitted.df) == (pytest.approx(shifted.deviance, rel=1e-6), 5)


def test_a_table_is_fitted_by_its_margins():
    table = np.array([[10, 20, 5], [3, 8, 14]])
    for method in ("newton", "ips"):
        fitted = tp.fit(tp.table_model((2, 3)), table, method=method)
        assert fitted.expected() == pytest.approx(np.outer(table.sum(1), table.sum(0)).ravel() / 60)


def test_two_opposite_empty_corners_put_no_three_way_interaction_on_the_boundary():
    fitted = tp.fit(tp.table_model((2, 2, 2), [(0, 1), (0, 2), (1, 2)]), [0, 3, 4, 5, 6, 7, 8, 0])
    assert (fitted.on_boundary, fitted.df, fitted.facial_set_size) == (True, 0, 6)


def test_standard_errors_invert_the_observed_information():
    rng, listed = np.random.default_rng(2), brute.all_orderings(4)
    ballots = brute.blurred(brute.tallied(listed, 5 + sparse_counts(rng, 24, 300)), rng, ties=True)
    table = tp.fit("inversion", ballots).parameters()
    places = dict(zip("ABCD", np.argsort(listed, axis=1).T, strict=True))
    matrix = np.array([places[name[0]] < places[name[-1]] for name in table.index])
    agree = brute.agreement(ballots, listed)

    def log_likelihood(theta):
        weights = np.exp(theta @ matrix)
        return ballots.counts @ np.log(agree @ weights / weights.sum())

    covariance = brute.covariance(log_likelihood, table.estimate.to_numpy())
    assert list(table.index[:2]) == ["A before B", "A before C"]
    assert table.standard_error.to_numpy() == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)


def test_the_parameters_of_l_are_binomial_shares():
    table = tp.fit("L", {"A > B > C": 6, "A > C > B": 2, "B > A > C": 2}).parameters()
    assert table.loc["P({A} then B)"].tolist() == pytest.approx([0.75, np.sqrt(0.75 * 0.25 / 8)])
    assert len(table) == 2


def test_listed_models_are_fitted_like_any_other():
    rng = np.random.default_rng(4)
    models = [
        tp.hierarchical_model([("12|34", "1|2|34"), ("1|234", "13|24")]),
        tp.inversion_model(4, [(2, 1), (3, 1), (4, 2), (2, 3, 1), (4, 3, 2, 1)]),
    ]
    for model in models:
        matrix = model.matrix.toarray()
        for total, method in ((5, None), (200, None), (200, "ips")):
            counts = sparse_counts(rng, 24, total)
            assert_is_the_extended_mle(tp.fit(model, counts, method=method), matrix, counts)
        listed = brute.all_orderings(4)
        ballots = brute.blurred(brute.tallied(listed, counts), rng, ties=False)
        best = brute.marginal_maximum(matrix, ballots, listed)
        assert tp.fit(model, ballots).log_likelihood == pytest.approx(best, abs=1e-4)


def test_sixteen_items_are_fitted_without_a_list_of_orderings():
    rows = np.argsort(np.random.default_rng(0).random((30, 16)), axis=1)
    fitted = tp.fit("S", brute.tallied(rows, None))
    shares = (rows[:, None, :] == np.arange(16)[:, None]).mean(axis=0)
    assert fitted.place_marginals().to_numpy() == pytest.approx(shares, abs=1e-6)
