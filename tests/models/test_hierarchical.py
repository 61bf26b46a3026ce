from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests import oracle
from toricperm import (
    InputError,
    Poset,
    Stopped,
    TooLarge,
    fit,
    hierarchical_model,
    inversion_model,
    matrix_model,
    model,
    table_model,
)
from toricperm.combinatorics.partitions import Partition, ProductPartition, all_partitions
from toricperm.models.bi_l_parameters import orthogonal_parametrisation, zero_one_parametrisation
from toricperm.models.containment import as_hierarchical, contains, intersection, same_model
from toricperm.models.hierarchical import known_generators
from toricperm.models.relabelling import invariance_group, inverse, relabelled

RANK = np.linalg.matrix_rank


def dense(subject):
    return subject.design.to_dense()


def random_model(rng, n=4):
    partitions = [partition for partition in all_partitions(n) if len(partition) > 1]
    return hierarchical_model([partitions[i] for i in pair] for pair in rng.integers(len(partitions), size=(3, 2)))


def test_partitions_are_counted_by_bells_numbers():
    assert [len(set(all_partitions(n))) for n in range(1, 7)] == [1, 2, 5, 15, 52, 203]


def test_a_partition_is_the_same_however_it_is_written():
    assert Partition("3|21") == Partition([[1, 2], [3]]) == Partition.intervals(3, 2)
    assert Partition(str(Partition.intervals(11, 9, 10))) == Partition.intervals(11, 9, 10)
    assert Partition("1|2|3").refines(Partition("12|3")) and not Partition("12|3").refines(Partition("1|23"))


def test_a_coarsening_counts_items_by_block_of_places():
    assert ProductPartition("12|345", "1|23|45").coarsening([4, 1, 5, 2, 3]).tolist() == [[1, 0, 1], [0, 2, 1]]


@pytest.mark.parametrize(
    ("generators", "cause"),
    [
        ([("12|2", "123")], "each of 1..n once"),
        ([("12|3", "1|2")], "3 places but 2 items"),
        ([("12|3", "123"), ("1|2", "1|2")], "on 2 items, not 3"),
        (["12|3"], "a pair"),
        ([], "needs a generator"),
    ],
)
def test_bad_generators_are_named(generators, cause):
    with pytest.raises(InputError, match=cause):
        hierarchical_model(generators)


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(TooLarge, match="columns"):
        hierarchical_model(known_generators(model("S", 14))).markov_basis()


@pytest.mark.parametrize("name", oracle.MODELS[:5])
def test_five_named_models_are_hierarchical(name):
    subject = hierarchical_model(known_generators(model(name, 4)))
    assert set(map(tuple, dense(subject))) == set(map(tuple, oracle.ranking_matrix(name, 4))) - {(1,) * 24}
    assert len(set(subject.statistics)) == len(subject.design)
    assert same_model(as_hierarchical(model(name, 4)), subject)


def test_a_hierarchical_model_serves_wherever_a_named_one_does():
    subject, counts = hierarchical_model(known_generators(model("bi-L", 4))), np.arange(1, 25) ** 2 % 11 + 1
    assert subject.markov_basis().degrees == {2: 10, 4: 8}
    assert fit(subject, counts).log_likelihood == pytest.approx(fit(model("bi-L", 4), counts).log_likelihood)


def test_a_hierarchical_model_can_be_constrained():
    poset = Poset([(3, 1)])
    subject = hierarchical_model(known_generators(model("S", 4)), poset=poset)
    assert same_model(subject, model("S", 4, poset=poset))


def test_the_inversion_model_is_not_hierarchical():
    assert as_hierarchical(model("inversion", 4)) is None


def test_containment_of_the_named_models_is_that_of_their_row_spaces():
    for first, second in product(oracle.MODELS, repeat=2):
        a, b = oracle.ranking_matrix(first, 4), oracle.ranking_matrix(second, 4)
        assert contains(model(first, 4), model(second, 4)) == (RANK(np.vstack([a, b])) == RANK(a))


@pytest.mark.parametrize("name", ["L", "S"])
def test_theorem_3_7_gives_the_two_sided_models(name):
    found = intersection(inverse(model(name, 5)), model(name, 5))
    assert found.method == "Theorem 3.7"
    assert same_model(found.model, model(f"bi-{name}", 5))
    assert not same_model(found.model, model(name, 5))


def checked_intersection(first, second):
    found = intersection(first, second)
    dimension = RANK(dense(first)) + RANK(dense(second)) - RANK(np.vstack([dense(first), dense(second)]))
    assert RANK(dense(found.model)) == dimension
    assert contains(first, found.model) and contains(second, found.model)
    singles = (dense(hierarchical_model([pair])) for pair in product(all_partitions(4), repeat=2))
    inside = [rows for rows in singles if RANK(np.vstack([rows, dense(found.model)])) == dimension]
    assert found.is_hierarchical == (RANK(np.vstack(inside)) == dimension)
    return found


@pytest.mark.parametrize("seed", range(10))
def test_an_intersection_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    checked_intersection(random_model(rng), random_model(rng))


def test_two_hierarchical_models_can_meet_in_one_that_is_not():
    first = hierarchical_model([("1|24|3", "1|2|3|4")])
    second = hierarchical_model([("12|34", "12|3|4"), ("14|23", "124|3")])
    assert checked_intersection(first, second).is_hierarchical is False


def test_models_from_matrices_intersect_too():
    found = intersection(matrix_model([[0, 0, 1, 1], [0, 1, 0, 1]]), matrix_model([[0, 1, 1, 2], [1, 0, 0, 0]]))
    assert same_model(found.model, matrix_model([[0, 1, 1, 2]]))
    assert found.is_hierarchical is None
    with pytest.raises(InputError, match="different outcomes"):
        contains(model("L", 3), model("L", 4))


@pytest.mark.parametrize("name", ["bi-L", "L", "inversion"])
def test_relabelling_and_inverting_move_the_columns(name):
    left, right, orderings = (2, 3, 1, 4), (1, 3, 4, 2), oracle.orderings(4)
    products = [tuple(left[o[k - 1] - 1] for k in right) for o in orderings]
    inverses = [tuple(o.index(item) + 1 for item in range(1, 5)) for o in orderings]
    for moved, images in ((relabelled(model(name, 4), left, right), products), (inverse(model(name, 4)), inverses)):
        columns = [orderings.index(image) for image in images]
        assert set(map(tuple, dense(moved)[:, columns])) == set(map(tuple, oracle.ranking_matrix(name, 4)))


def test_the_group_of_l_5_on_the_right():
    expected = "12345 12354 21345 21354 45312 45321 54312 54321"
    assert " ".join(sorted(map(str, invariance_group(model("L", 5), "right").elements))) == expected


@pytest.mark.parametrize("side", ["left", "right"])
def test_an_invariance_group_agrees_with_brute_force(side):
    for subject in (model("inversion", 4), model("bi-S", 4), inversion_model(4, ["21", "312"])):
        kept = {p for p in subject.outcomes if same_model(subject, relabelled(subject, **{side: p}))}
        assert invariance_group(subject, side).elements == kept


@pytest.mark.parametrize(("n", "dimension"), [(2, 1), (3, 5), (4, 14), (5, 30)])
def test_both_parametrisations_are_bases_of_bi_l(n, dimension):
    orthogonal, zero_one = orthogonal_parametrisation(n), zero_one_parametrisation(n)
    for basis in (orthogonal, zero_one):
        rows = dense(basis.model())
        assert len(rows) == RANK(rows) == RANK(np.vstack([rows, oracle.ranking_matrix("bi-L", n)])) == dimension + 1
        parameters = np.random.default_rng(n).normal(0, 0.1, dimension)
        assert basis.parameters(basis.probabilities(parameters)) == pytest.approx(parameters)
    assert np.count_nonzero(dense(orthogonal.model()) @ dense(orthogonal.model()).T) == dimension + 1
    assert set(zero_one.vectors.flat) == {0, 1}


def test_a_distribution_outside_bi_l_has_no_parameters():
    with pytest.raises(InputError, match="violates"):
        zero_one_parametrisation(4).parameters(range(1, 25))


def test_labelled_parameters_are_matched_by_their_labels():
    basis = zero_one_parametrisation(3)
    values = pd.Series([0.5, 0.1, 0.2, 0.3, -1], index=basis.labels)
    weights = np.exp(values.to_numpy() @ basis.vectors)
    for given in (values.sort_values(), values.sort_values().to_dict(), values.reset_index(drop=True).sort_values()):
        assert basis.probabilities(given) == pytest.approx(weights / weights.sum())
    for given, cause in [(values[1:], "nothing for"), (values.to_frame(), "data frame"), ([np.nan] * 5, "finite")]:
        with pytest.raises(InputError, match=cause):
            basis.probabilities(given)
    assert basis.parameters(pd.Series(weights, index=map(str, model("L", 3).outcomes))[::-1]) == pytest.approx(values)


def test_models_are_compared_outcome_by_outcome_and_not_column_by_column():
    rising = matrix_model([[0, 1, 3]], "abc")
    assert same_model(rising, matrix_model([[1, 3, 0]], "bca"))
    assert not same_model(rising, matrix_model([[0, 1, 3]], "bca"))
    assert intersection(rising, matrix_model([[1, 3, 0]], "bca")).model.rank == 2
    assert same_model(rising, matrix_model([[0, 1, 3]]))
    named = matrix_model(dense(model("S", 4))[:, ::-1], list(map(str, model("S", 4).outcomes))[::-1])
    assert same_model(model("S", 4), named)
    for first, second in [(rising, matrix_model([[0, 1, 3]], "xyz")), (table_model((2, 3)), table_model((3, 2)))]:
        with pytest.raises(InputError, match="different outcomes"):
            contains(first, second)


def test_a_stopped_intersection_keeps_the_model():
    first, second = model("S", 4), model("birkhoff", 4)
    with pytest.raises(Stopped, match="time limit") as stop:
        intersection(first, second, timeout=1e-9)
    assert stop.value.partial.is_hierarchical is None
    assert same_model(stop.value.partial.model, checked_intersection(first, second).model)


def test_the_summary_of_an_intersection_says_whose_theorem_gave_it():
    assert "Csiszár's Theorem 3.7" in repr(intersection(model("L", 4), inverse(model("L", 4))))
