"""Bases, fits and exact tests on the linear extensions of a poset, against brute force."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax

import toricperm as tp
from tests.ballot_oracle import facial_set
from tests.inference.exact.brute_force import null_law
from tests.oracle import MODELS, connects, fibres, orderings, ranking_matrix
from tests.poset_oracle import generating_relations

CASES = [(4, [(3, 1)]), (5, [(1, 3), (2, 3), (2, 4)]), (5, [(5, 1), (4, 2), (4, 3), (5, 3)])]
LETTERS = "ABCDEF"


def lettered(numbers):
    return [LETTERS[number - 1] for number in numbers]


def fitted(name, n, relations, counts):
    ballots = tp.read_rankings({tuple(lettered(o)): c for o, c in counts.items()}, items=LETTERS[:n])
    return tp.fit(name, ballots, poset=tp.Poset(map(lettered, relations)))


def full_matrix(name, n, relations):
    matrix = ranking_matrix(name, n, relations)
    return np.vstack([matrix, np.ones(matrix.shape[1], int)])


def brute_force_fit(matrix, counts):
    """Return the fitted counts and df: a general optimiser on the facial set."""
    face = facial_set(matrix, counts)
    kept, seen = matrix[:, face], counts[face]

    def loss(point):
        logs = log_softmax(point @ kept)
        return -seen @ logs, kept @ (seen.sum() * np.exp(logs) - seen)

    expected = np.zeros(len(counts))
    expected[face] = seen.sum() * np.exp(log_softmax(minimize(loss, np.zeros(len(kept)), jac=True, tol=1e-9).x @ kept))
    return expected, face.sum() - np.linalg.matrix_rank(kept)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("n", "relations"), CASES)
def test_a_basis_connects_the_fibres_and_matches_the_engine_on_the_plain_matrix(name, n, relations):
    matrix = ranking_matrix(name, n, relations)
    model = tp.model(name, n, poset=tp.Poset(relations))
    basis = model.markov_basis()
    assert [tuple(outcome) for outcome in model.outcomes] == orderings(n, relations)
    assert basis.complete and not (matrix @ basis.to_array().T).any()
    assert all(connects(basis.to_array(), fibre) for degree in (2, 3) for fibre in fibres(matrix, degree))
    assert basis.degrees == tp.markov_basis(matrix, "native").degrees


@pytest.mark.fourti2
@settings(max_examples=10)
@given(generating_relations(4, 6).filter(lambda c: len(orderings(len(c[0]), c[1])) <= 36))
def test_4ti2_finds_as_many_moves_of_each_degree(case):
    n, relations = len(case[0]), case[1]
    for name in "L", "S", "birkhoff", "inversion":
        ours = tp.model(name, n, poset=tp.Poset(relations)).markov_basis()
        assert ours.degrees == tp.markov_basis(ranking_matrix(name, n, relations), "4ti2").degrees


@given(generating_relations(3, 5), st.sampled_from(MODELS), st.sampled_from([4, 12, 300]))
def test_a_fit_matches_brute_force_on_the_boundary_too(case, name, size):
    n, relations = len(case[0]), case[1]
    extensions, rng = orderings(n, relations), np.random.default_rng(size)
    counts = rng.multinomial(size, rng.dirichlet(np.ones(len(extensions))))
    fit = fitted(name, n, relations, dict(zip(extensions, counts.tolist(), strict=True)))
    expected, df = brute_force_fit(full_matrix(name, n, relations), counts)
    assert fit.expected() == pytest.approx(expected, abs=1e-3) and fit.df == df
    assert fit.log_likelihood == pytest.approx(counts[counts > 0] @ np.log(expected[counts > 0] / size))


def brute_force_p_value(matrix, counts):
    """Return the chance on the fibre of a Pearson statistic as large as that of the counts."""
    law, expected = null_law(matrix, counts), brute_force_fit(matrix, counts)[0]
    pearson = (np.vstack([*law, counts]) ** 2 / np.where(expected, expected, 1)).sum(axis=1)
    return np.array(list(law.values())) @ (pearson[:-1] >= pearson[-1] - 1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_every_method_gives_the_p_value_of_the_listed_fibre(name):
    n, relations = CASES[2]
    extensions, matrix = orderings(n, relations), full_matrix(name, n, relations)
    size = 22 if "L" in name else 14 if "S" in name else 7
    for seed in range(50):
        counts = np.random.default_rng(seed).multinomial(size, np.full(16, 1 / 16))
        if 0.1 < (p_value := brute_force_p_value(matrix, counts)) < 0.8:
            break
    assert 0.1 < p_value < 0.8
    fit = fitted(name, n, relations, dict(zip(extensions, counts.tolist(), strict=True)))
    assert fit.exact_test(statistic="pearson", method="enumeration").p_value == pytest.approx(p_value)
    for method in "markov-chain", "independent-draws" if name == "L" else "besag-clifford":
        test = fit.exact_test(statistic="pearson", method=method, samples=3000, rng=0)
        assert test.p_value == pytest.approx(p_value, abs=0.05)


def test_top_k_ballots_are_summed_over_their_linear_extensions():
    ballots = tp.read_rankings({("A",): 3, ("B", "A", "C"): 1, ("A", "C", "B"): 2}, partial="top-k")
    fit = tp.fit("L", ballots, poset=tp.Poset([("A", "C")]))
    assert fit.log_likelihood == pytest.approx(5 * np.log(5 / 6) + np.log(1 / 6))


@pytest.fixture
def files(tmp_path):
    n, relations = CASES[0]
    rng = np.random.default_rng(0)
    counts = Counter(tuple(o) for o in rng.choice(orderings(n, relations), 9).tolist())
    lines = [",".join([*lettered(ordering), str(count)]) for ordering, count in counts.items()]
    (tmp_path / "votes.csv").write_text("\n".join(["first,second,third,fourth,count", *lines]))
    (tmp_path / "named.txt").write_text("C < A\n")
    (tmp_path / "numbered.poset").write_text("4\n3 1\n0\n")
    return tmp_path, np.array([counts[ordering] for ordering in orderings(n, relations)])


def test_the_commands_take_a_poset(cli, files):
    folder, counts = files
    matrix = full_matrix("S", *CASES[0])
    expected, df = brute_force_fit(matrix, counts)
    assert cli("matrix", "S", 4, "--poset", folder / "numbered.poset").out.split()[1] == "12"
    basis = json.loads(cli("basis", "S", 4, "--poset", folder / "numbered.poset", "--json").out)
    assert basis["size"] == len(tp.markov_basis(matrix))
    asked = "--model", "S", "--statistic", "pearson", "--poset", folder / "named.txt", "--json"
    tested = json.loads(cli("test", folder / "votes.csv", *asked).out)
    assert tested["p_value"] == pytest.approx(brute_force_p_value(matrix, counts))
    for poset in "named.txt", "numbered.poset":
        arguments = folder / "votes.csv", "--poset", folder / poset, "--json"
        compared = next(row for row in json.loads(cli("compare", *arguments).out) if row["model"] == "S")
        for fit in compared, json.loads(cli("fit", *arguments, "--model", "S").out):
            assert fit["df"] == df
            assert fit["log_likelihood"] == pytest.approx(counts[counts > 0] @ np.log(expected[counts > 0] / 9))


@pytest.mark.parametrize("command", [("fit", "--model", "L"), ("compare",), ("test", "--model", "S")])
def test_a_ballot_that_breaks_the_constraints_is_named(cli, files, command):
    folder, _ = files
    (folder / "votes.csv").write_text((folder / "votes.csv").read_text() + "\nB,A,C,D,1\n")
    run = cli(command[0], folder / "votes.csv", *command[1:], "--poset", folder / "named.txt")
    assert run.status == 2 and "B > A > C > D" in run.err and '"C" comes before "A"' in run.err
