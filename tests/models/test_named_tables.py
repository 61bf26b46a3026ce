import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import toricperm as tp
from tests.r_oracle import needs_r, r_array, r_values

LEVELS = {"A": ["a1", "a2"], "B": ["b1", "b2", "b3"], "C": ["c1", "c2"]}
GRADES = ["low", "middle", "high", "top"]
SQUARE = np.array([[20, 7, 3, 1], [9, 25, 8, 2], [2, 12, 30, 6], [4, 3, 11, 18]])


def square_frame():
    return pd.DataFrame(SQUARE, pd.Index(GRADES, name="father"), pd.Index(GRADES, name="son"))


@pytest.mark.parametrize(
    ("terms", "name"),
    [
        (None, "A + B + C"),
        ("A*B + B*C", "A*B + B*C"),
        ("~ c:b + a : b + A", "A*B + B*C"),
        ("B*(A + C)", "A*B + B*C"),
        ("(A + B + C)^2 - A:C", "A*B + B*C"),
        ([("A", "B"), ["C", "B"]], "A*B + B*C"),
        (nx.path_graph("ABC"), "A*B + B*C"),
        (".^2", "A*B + A*C + B*C"),
        ("(A+B+C)**2", "A*B + A*C + B*C"),
        ("A*B*C - A:B:C", "A*B + A*C + B*C"),
        (nx.complete_graph("ABC"), "A*B*C"),
        ("Saturated", "A*B*C"),
    ],
)
def test_formulas_graphs_and_margins_name_the_same_models(terms, name):
    assert tp.log_linear_model(LEVELS, terms).name == name


def test_a_name_may_hold_spaces_and_hyphens_or_stand_in_backticks():
    levels = dict.fromkeys(["hair colour", "follow-up", "dose (mg)", "a+b"], ("x", "y"))
    model = tp.log_linear_model(levels, 'hair colour*follow-up + `dose (mg)` + "a+b"')
    assert model.margins == ((0, 1), (2,), (3,))
    assert tp.log_linear_model(levels, model.name) == model


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("A*B + B*D", 'no factor called "D"; there are A, B, C'),
        ("A*B", "leaves out C"),
        ("A*B + ", "needs a factor before its end"),
        ("(A + B + C", 'needs a "\\)"'),
        ("(A + B + C)^x", "needs a whole number"),
        ("A*B*C - A", "takes away a term"),
        ("A + `B", "not closed"),
        ("quasi-symetry", "did you mean quasi-symmetry"),
        ("symmetry", "two factors"),
        (nx.DiGraph([("A", "B"), ("B", "C")]), "undirected"),
    ],
)
def test_a_faulty_model_is_named(terms, message):
    with pytest.raises(tp.InputError, match=message):
        tp.log_linear_model(LEVELS, terms)


@needs_r
def test_fits_are_those_of_loglin():
    rng, cases = np.random.default_rng(0), []
    for margins in (
        [[0], [1], [2], [3]],
        [[0, 1], [1, 2], [2, 3]],
        [[0, 1], [1, 2], [2, 3], [0, 3]],
        [[0, 1, 2], [1, 3], [2, 3]],
    ):
        for mean in (2, 6, 200):
            cases.append((rng.poisson(mean * rng.gamma(3, 1 / 3, rng.integers(2, 4, 4))) + 1, margins))
    calls = [
        f"with(loglin({r_array(table)}, list({', '.join(f'c({str(m)[1:-1]}) + 1' for m in margins)}), "
        "fit = TRUE, eps = 1e-10, iter = 1000, print = FALSE), c(lrt, pearson, df, fit))"
        for table, margins in cases
    ]
    for (table, margins), theirs in zip(cases, r_values(calls), strict=True):
        formula = " + ".join("*".join(f"factor {axis + 1}" for axis in margin) for margin in margins)
        fit = tp.fit(tp.log_linear_model(table, formula), table)
        ours = [fit.deviance, fit.pearson, fit.df, *fit.expected().reshape(table.shape).ravel(order="F")]
        assert ours == pytest.approx(theirs, rel=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_the_closed_form_of_a_sparse_table_is_the_fit_of_newtons_method(seed):
    table = np.random.default_rng(seed).poisson(0.4, (3, 3, 2, 3))
    model = tp.table_model(table.shape, [(0, 1), (1, 2), (3,)] if seed % 2 else [(0, 1, 2), (1, 2, 3)])
    closed, newton = tp.fit(model, table), tp.fit(model, table, method="newton")
    assert closed.method == "closed form" and closed.expected() == pytest.approx(newton.expected(), abs=1e-7)
    assert (closed.df, closed.dimension, closed.on_boundary) == (newton.df, newton.dimension, newton.on_boundary)


@pytest.mark.parametrize("formula", ["A*B + B*C", "(A + B + C)**2"])
def test_parameters_are_the_contrasts_of_a_poisson_regression(formula):
    index = pd.MultiIndex.from_product(LEVELS.values(), names=list(LEVELS))
    long = pd.Series(np.random.default_rng(0).poisson(20, 12), index, name="count").reset_index()
    theirs = smf.glm(f"count ~ {formula}", long, family=sm.families.Poisson()).fit(tol=1e-12)
    names = [name.replace("[T.", "=").replace("]", "").replace(":", ", ") for name in theirs.params.index[1:]]
    ours = tp.fit(tp.log_linear_model(long, formula), long).parameters()
    assert sorted(ours.index) == sorted(names)
    assert ours.loc[names].to_numpy() == pytest.approx(np.column_stack([theirs.params, theirs.bse])[1:], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "formula"),
    [("symmetry", "pair"), ("quasi-symmetry", "father + son + pair"), ("quasi-independence", "father + son + same")],
)
def test_models_of_square_tables_are_those_of_a_poisson_regression(name, formula):
    long = square_frame().stack().rename("count").reset_index()
    long["pair"] = [str(sorted(pair)) for pair in zip(long.father, long.son, strict=True)]
    long["same"] = long.father.where(long.father == long.son, "no")
    design = pd.get_dummies(long[formula.split(" + ")]).to_numpy(float)
    basis = np.linalg.svd(design, full_matrices=False)[0][:, : np.linalg.matrix_rank(design)]
    theirs = sm.GLM(long["count"], basis, family=sm.families.Poisson()).fit()
    shuffled = square_frame()[GRADES[::-1]]
    fit = tp.fit(tp.log_linear_model(shuffled, name), shuffled)
    assert (fit.deviance, fit.df) == (pytest.approx(theirs.deviance), theirs.df_resid)
    assert len(fit.parameters()) == 15 - fit.df


def test_a_level_that_one_side_never_takes_is_added_to_it():
    result = tp.analyse_table(square_frame().drop(columns="middle"), "symmetry", samples=99)
    assert result.model.levels == (tuple(GRADES),) * 2 and "No case has son=middle" in str(result)


def test_sides_with_other_names_are_paired_only_where_their_order_is_given():
    frame = square_frame().add_prefix("son ")
    assert "low with son low" in str(tp.analyse_table(frame, "symmetry", samples=99))
    for unclear in (frame.stack(), square_frame().rename(columns={"top": "tpo"})):
        with pytest.raises(tp.InputError, match="same levels on both sides"):
            tp.log_linear_model(unclear, "symmetry")


def test_structural_zeros_go_by_label_and_the_whole_table_is_passed():
    frame = square_frame() * (1 - np.eye(4, dtype=int))
    wanted = tp.fit(tp.log_linear_model(square_frame(), "quasi-independence"), square_frame())
    by_name = [{"son": grade, "father": grade} for grade in GRADES]
    for zeros in ("diagonal", list(zip(GRADES, GRADES, strict=True)), by_name, frame[GRADES[::-1]] == 0, np.eye(4) > 0):
        model = tp.log_linear_model(frame, structural_zeros=zeros)
        for data in (frame, frame.T, frame.iloc[::-1], frame.stack(), frame.where(frame > 0), frame.to_numpy()):
            fit = tp.fit(model, data)
            assert (fit.deviance, fit.df) == (pytest.approx(wanted.deviance), 5)


def test_a_structural_zero_may_leave_factors_open():
    for zero in ({"C": "c2", "A": "a1"}, ("a1", "*", "c2")):
        assert tp.log_linear_model(LEVELS, structural_zeros=[zero]).structural_zeros == (
            (0, 0, 1),
            (0, 1, 1),
            (0, 2, 1),
        )


def test_one_cell_a_list_of_cells_and_a_nested_mask_are_told_apart():
    levels = {"A": [False, True], "B": [False, True]}
    for zeros in ((False, True), [(False, True)], [[False, True], [False, False]]):
        assert tp.log_linear_model(levels, structural_zeros=zeros).structural_zeros == ((0, 1),)
    assert len(tp.log_linear_model(levels, structural_zeros=[(False, True), (False, False)]).structural_zeros) == 2


def test_cells_that_do_not_match_the_zeros_are_refused_by_name():
    with pytest.raises(tp.InputError, match="father=low, son=top is a structural zero, but has a count of 1"):
        tp.analyse_table(square_frame(), structural_zeros=[("low", "top")])
    with pytest.raises(tp.InputError, match="count of father=low, son=top is missing"):
        tp.analyse_table(square_frame().replace(1, np.nan))
    with pytest.raises(tp.InputError, match='no level of son called "tops"; did you mean "top"'):
        tp.analyse_table(square_frame(), structural_zeros=[("low", "tops")])


def test_moves_statistics_and_residuals_carry_the_names(tmp_path):
    model = tp.log_linear_model(square_frame())
    basis = model.markov_basis()
    assert "x[low,low]*x[middle,middle] - x[low,middle]*x[middle,low]" in map(str, basis)
    assert str(tp.load(basis.save(tmp_path / "moves.tpz"))[0]) == str(basis[0])
    assert model.statistics[::4] == ("father=low", "son=low")
    assert tp.fit(model, square_frame()).residuals().loc["top,low", "observed"] == 4
    assert tp.fibre(model, square_frame().T).statistic.tolist() == [*SQUARE.sum(1), *SQUARE.sum(0)]
