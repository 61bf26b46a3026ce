"""What has labels is matched by them, and a table is never flattened by guess."""

import numpy as np
import pandas as pd
import pytest

import toricperm as tp

CUBIC = pd.DataFrame([[1, 1, 1, 1], [0, 1, 2, 3]], index=["size", "sum"], columns=list("abcd"))
SOURCES = pytest.mark.parametrize("source", [CUBIC, tp.matrix_model(CUBIC.to_numpy(), "abcd")], ids=["frame", "model"])
MOVES = pd.DataFrame([[1, -2, 1, 0], [1, -1, -1, 1], [0, 1, -2, 1]], columns=list("abcd"))
SHUFFLED = MOVES[list("cadb")]


def test_named_columns_name_the_variables():
    assert "x[a]*x[c] - x[b]^2" in map(str, tp.markov_basis(CUBIC))
    assert list(map(str, tp.ToricIdeal(CUBIC).variables)) == ["x[a]", "x[b]", "x[c]", "x[d]"]
    assert tp.is_feasible(CUBIC, ["a"])
    with pytest.raises(tp.InputError, match='2 columns of the matrix are named "a"'):
        tp.markov_basis(CUBIC.set_axis(list("abca"), axis=1))


@SOURCES
def test_named_moves_are_matched_by_name(source, tmp_path):
    SHUFFLED.to_csv(path := tmp_path / "moves.csv", index=False)
    basis = tp.markov_basis(CUBIC[list("cadb")])
    for moves in SHUFFLED, path, basis, list(basis), basis.save(tmp_path / "moves.tpz"):
        assert tp.verify(source, moves)
        assert len(tp.markov_basis(source, start=moves)) == 3
        assert tp.fibre(source, [1, 0, 0, 1]).graph(moves).number_of_edges() == 1
    assert tp.load_basis(path, source).to_array().tolist() == MOVES.to_numpy().tolist()
    assert basis[0] in tp.ToricIdeal(source)
    assert not tp.verify(source, SHUFFLED.to_numpy())


@SOURCES
def test_moves_with_other_names_are_refused(source):
    with pytest.raises(tp.InputError, match='"e" has a column, but is not one of the outcomes a, b, c, d'):
        tp.verify(source, MOVES.set_axis(list("abce"), axis=1))
    with pytest.raises(tp.InputError, match="one data frame"):
        tp.verify(source, [row for _, row in SHUFFLED.iterrows()])
    with pytest.raises(tp.InputError, match="same variables"):
        tp.verify(source, [tp.markov_basis(CUBIC)[0], tp.markov_basis(CUBIC[list("cadb")])[0]])


@pytest.mark.parametrize("first", [0, 1])
def test_columns_headed_by_their_numbers_are_put_in_order(first):
    moves = MOVES.set_axis(range(first, first + 4), axis=1).iloc[:, [2, 0, 3, 1]]
    assert tp.verify(CUBIC, moves) and tp.verify(CUBIC.to_numpy(), moves)


def test_names_that_the_matrix_cannot_match_are_kept_and_said_to_be_taken_in_order():
    result = tp.verify(CUBIC.to_numpy(), MOVES[1:])
    assert (str(result.unconnected), "in their order" in result.grounds) == ("x[a]*x[c] - x[b]^2", True)


@SOURCES
@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_labelled_vectors_are_matched_by_label(source, kind):
    ideal = tp.ToricIdeal(source)
    assert tp.fibre(source, kind({"d": 1, "a": 2})).member.tolist() == [2, 0, 0, 1]
    assert tp.locate(source, kind({"c": 4, "a": 1, "d": 8, "b": 2})).status == "model"
    assert ideal.normal_form(kind({"d": 1, "a": 2}), kind({"d": 1, "a": 1})).tolist() == [0, 3, 0, 0]
    assert kind({"b": -2, "c": 1, "a": 1}) in ideal
    assert tp.Binomial.from_move([1, -2, 1, 0], "abcd").evaluate(kind({"c": 5, "b": 1, "a": 2})) == 9
    assert str(tp.Binomial.from_move(kind({"c": 1, "a": -1}), "abcd")) == "x[c] - x[a]"
    assert str(tp.Binomial.from_move(kind({"c": 1, "a": -1}))) == "x[c] - x[a]"


def test_rows_of_weights_and_statistics_are_matched_by_label():
    weights = pd.DataFrame({"d": [1, 0], "b": [0, 2], "a": [1, 0], "c": [0, 0]})
    assert tp.ToricIdeal(CUBIC).groebner_basis(weights) == tp.ToricIdeal(CUBIC).groebner_basis(
        [[1, 0, 0, 1], [0, 2, 0, 0]]
    )
    assert tp.fibre(CUBIC, statistic=pd.Series({"sum": 3, "size": 2})).statistic.tolist() == [2, 3]


def test_a_distribution_on_orderings_is_matched_to_named_columns():
    model = tp.model("S", 3)
    frame = pd.DataFrame(model.design.to_dense(), columns=list(map(str, model.outcomes))).iloc[:, [1, 0, 2, 3, 4, 5]]
    assert tp.locate(frame, tp.Distribution({(1, 2, 3): 1})).probabilities == (0, 1, 0, 0, 0, 0)


ASKS = {
    "fibre": tp.fibre,
    "locate": tp.locate,
    "normal form": lambda source, values: tp.ToricIdeal(source).normal_form(values),
    "weights": lambda source, values: tp.ToricIdeal(source).groebner_basis(values),
    "membership": lambda source, values: values in tp.ToricIdeal(source),
}


@SOURCES
@pytest.mark.parametrize("ask", ASKS)
def test_a_table_or_an_unknown_label_is_refused(source, ask):
    with pytest.raises(tp.InputError, match="not a 2 x 2 table"):
        ASKS[ask](source, np.array([[1, 2], [3, 4]]))
    with pytest.raises(tp.InputError, match="not one of the outcomes"):
        ASKS[ask](source, pd.Series([1, 2, 3, 4], list("abcz")))


def test_a_model_that_has_a_shape_arranges_a_table_itself():
    class Transposed(type(tp.table_model((2, 3)))):
        def arranged(self, values, what="a count"):
            return np.asarray(values).T.ravel()

    assert tp.fibre(Transposed((2, 3), ((0,), (1,))), [[1, 4], [2, 5], [3, 6]]).member.tolist() == [1, 2, 3, 4, 5, 6]
