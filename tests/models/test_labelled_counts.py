"""Counts are matched to outcomes by their shape and their labels, or refused."""

import networkx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import toricperm as tp

TABLE = np.array([[40, 3], [10, 25], [2, 60]])
PARTIES, VOTES = ["centre", "left", "right"], ["no", "yes"]


def cases(rows, columns):
    records = [(rows[i], columns[j]) for (i, j), count in np.ndenumerate(TABLE) for _ in range(count)]
    return pd.DataFrame(records, columns=["party", "vote"]).sample(frac=1, random_state=0)


@pytest.mark.parametrize("labels", [(PARTIES, VOTES), ([0, 1, 2], [0, 1]), ([1, 2, 3], [1.0, 2.0])])
@pytest.mark.parametrize(
    "counted",
    [
        lambda frame: frame.value_counts(),
        lambda frame: frame.value_counts().to_dict(),
        lambda frame: frame.value_counts().to_frame(),
        lambda frame: frame.groupby(["party", "vote"], sort=False).size(),
        lambda frame: pd.crosstab(frame["party"], frame["vote"]),
    ],
)
def test_counts_from_pandas_are_matched_by_label(labels, counted):
    fit = tp.fit(tp.table_model((3, 2)), counted(cases(*labels)))
    assert fit.data.tolist() == TABLE.ravel().tolist()
    assert fit.pearson == pytest.approx(chi2_contingency(TABLE).statistic)


def test_a_cell_that_value_counts_leaves_out_is_zero():
    counts = pd.DataFrame({"a": list("xxy"), "b": list("uvv")}).value_counts()
    assert tp.fit(tp.table_model((2, 2)), counts).data.tolist() == [1, 1, 0, 1]


def test_a_crosstab_of_three_factors_is_a_three_way_table():
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, [3, 4, 5], (300, 3)), columns=list("abc"))
    table = np.histogramdd(frame.to_numpy(), (2, 3, 4))[0]
    crosstab = pd.crosstab([frame["a"], frame["b"]], frame["c"])
    assert tp.fit(tp.table_model((2, 3, 4)), crosstab).data.tolist() == table.ravel().tolist()


@pytest.mark.parametrize(
    ("shape", "counts", "message"),
    [
        ((3, 2), TABLE.T, r"shape \(2, 3\)"),
        ((3, 2), TABLE.T.tolist(), r"shape \(2, 3\)"),
        ((3, 2), pd.DataFrame(TABLE.T, VOTES, PARTIES), r"shape \(2, 3\)"),
        ((3, 2), cases(PARTIES, VOTES)[["vote", "party"]].value_counts(), "axis 0 has 3 levels in the model, but 2"),
        ((3, 2), cases(PARTIES, VOTES).value_counts().reset_index(), "no table of counts"),
        ((3, 2), pd.Series(TABLE.ravel(), list("abcdef")), "not one of the outcomes"),
        ((3, 2), pd.concat([cases(PARTIES, VOTES).value_counts()] * 2), "given twice"),
        ((4, 3), pd.crosstab(*cases(PARTIES, VOTES).T.to_numpy(), margins=True), "holds the totals"),
    ],
)
def test_counts_that_do_not_match_the_table_are_refused(shape, counts, message):
    with pytest.raises(tp.InputError, match=message):
        tp.fit(tp.table_model(shape), counts)


def test_structural_zeros_are_not_placed_by_guessing():
    model, moves = tp.table_model((3, 3), structural_zeros=np.eye(3, dtype=bool)), 5 * (1 - np.eye(3, dtype=int))
    with pytest.raises(tp.InputError, match="given by position"):
        tp.fit(model, pd.DataFrame(moves, PARTIES, PARTIES).stack())
    with pytest.raises(tp.InputError, match="different orders"):
        tp.fit(model, pd.DataFrame(moves, PARTIES, PARTIES[::-1]))


def test_named_counts_are_matched_to_a_named_matrix_in_any_order_and_case():
    matrix = pd.DataFrame([[1, 1, 0, 0], [1, 0, 1, 0]], ["r1", "c1"], ["r1c1", "r1c2", "r2c1", "r2c2"])
    fit = tp.fit(matrix, pd.Series({"R2C2": 5, "R1C1": 8, "R1C2": 2, "R2C1": 1}))
    assert fit.residuals()["observed"].to_dict() == {"r1c1": 8, "r1c2": 2, "r2c1": 1, "r2c2": 5}
    with pytest.raises(tp.InputError, match="twice"):
        tp.fit(matrix, pd.Series([8, 2, 1, 5], ["r1c1", "r1c1", "r2c1", "r2c2"]))
    with pytest.raises(tp.InputError, match="name the matrix's columns"):
        tp.fit(matrix.to_numpy(), pd.Series([8, 2, 1, 5], list("abcd")))


def test_the_columns_of_a_larger_matrix_are_matched_by_name():
    small = pd.DataFrame([[0, 1, 2, 3]], columns=list("abcd"))
    large = pd.DataFrame([[0, 1, 2, 3], [0, 1, 4, 9]], columns=list("abcd"))
    fit, counts = tp.fit(small, [5, 1, 1, 6]), [5, 1, 1, 6]
    gain = 2 * (tp.fit(large, counts).log_likelihood - fit.log_likelihood)
    assert fit.exact_test(against=large[list("cadb")]).observed == pytest.approx(gain)


def test_a_graph_gives_its_graphical_model():
    assert tp.table_model((2,) * 4, networkx.cycle_graph(4)).margins == ((0, 1), (0, 3), (1, 2), (2, 3))
    triangle = networkx.complete_graph(3)
    triangle.add_node(3)
    assert tp.table_model((2,) * 4, triangle).margins == ((0, 1, 2), (3,))


@pytest.mark.parametrize(
    ("margins", "message"),
    [
        (networkx.path_graph(2), "must be the axes"),
        (networkx.path_graph("abc"), "must be the axes"),
        (networkx.path_graph(3, networkx.DiGraph), "undirected"),
        ({0: [1], 1: [2]}, "list of sets of axes"),
    ],
)
def test_a_graph_that_is_not_on_the_axes_is_refused(margins, message):
    with pytest.raises(tp.InputError, match=message):
        tp.table_model((2, 2, 2), margins)


def test_a_refit_matches_items_by_name():
    ballots = tp.Ballots.tally("ABCD", np.random.default_rng(0).random((200, 4)).argsort())
    fit = tp.fit("bi-L", ballots)
    assert fit.refit(ballots.reordered("CADB")).log_likelihood == pytest.approx(fit.log_likelihood)


def test_a_transposed_table_is_refused_where_a_bare_matrix_shows_its_shape():
    matrix, table = tp.table_model((3, 2)).matrix.toarray(), np.array([[10, 2], [4, 9], [6, 6]])
    assert tp.fit(matrix, table).expected() == pytest.approx(np.outer(table.sum(1), table.sum(0)).ravel() / 37)
    with pytest.raises(tp.InputError, match=r"shape \(2, 3\), but the matrix is for \(3, 2\)"):
        tp.fit(matrix, table.T)


def test_outcomes_that_are_tuples_are_matched():
    model = tp.matrix_model([[1, 1, 1], [0, 1, 2]], outcomes=[("a", 0), ("a", 1), ("b", 0)])
    assert model.arranged({("b", 0): 3, ("a", 0): 1}).tolist() == [1, 0, 3]


def test_a_ranking_is_not_taken_for_the_ordering_that_is_spelt_alike():
    assert tp.model("L", 3).arranged({tp.Ranking([2, 3, 1]): 1}).tolist() == [0, 0, 0, 0, 1, 0]
