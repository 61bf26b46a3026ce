import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection
from scipy import stats
from scipy.special import xlogy

import toricperm as tp

ROOT = Path(__file__).parents[2]
TRIAL = ROOT / "examples" / "simulated_trial.csv"
GIVEN_CENTRE = "centre*arm + centre*outcome"


@pytest.fixture(scope="module")
def result():
    return tp.analyse_table(TRIAL, GIVEN_CENTRE, against=".^2", count_tables=True, samples=999, rng=0)


def test_a_conditional_independence_adds_up_the_tests_of_its_layers(result):
    layers = [stats.chi2_contingency(layer, lambda_="log-likelihood") for layer in result.table.counts]
    assert (result.deviance, result.df) == (pytest.approx(sum(layer.statistic for layer in layers)), 8)
    assert result.residuals()["expected"].tolist() == pytest.approx(np.ravel([each.expected_freq for each in layers]))
    assert result.test.observed == pytest.approx(result.deviance - result.larger.deviance)
    assert "on 4 df" in str(result)


def test_a_graph_and_a_formula_with_its_counts_give_the_same_result(result):
    frame = pd.read_csv(TRIAL).rename(columns={"count": "patients"})
    graph = nx.Graph([("arm", "centre"), ("centre", "outcome")])
    for model in (graph, f"patients ~ {GIVEN_CENTRE}"):
        assert tp.analyse_table(frame, model, against=".^2", samples=999, rng=0).p_value == result.p_value


def test_a_factor_that_the_model_does_not_name_is_summed_over_and_that_is_said():
    table = tp.read_table(TRIAL)
    wanted = tp.analyse_table(table.counts.sum(axis=0)).p_value
    for source in (TRIAL, table, table.to_pandas().unstack()):
        found = tp.analyse_table(source, "outcome + arm")
        assert found.p_value == pytest.approx(wanted) and "summed over" in str(found) and "centre" in str(found)


def test_an_empty_row_changes_neither_the_df_nor_the_p_value():
    found = tp.analyse_table([[3, 1, 4], [0, 0, 0], [1, 5, 2]], count_tables=True)
    assert (found.df, found.p_value, found.tables) == (2, pytest.approx(3 / 13), 29)
    assert "No case has row=2." in str(found)
    found.plot().canvas.draw()


def test_symmetry_of_a_two_by_two_table_is_mcnemars_exact_test():
    assert tp.analyse_table([[30, 12], [4, 25]], "symmetry").p_value == pytest.approx(stats.binomtest(4, 16).pvalue)


def test_symmetry_is_tested_against_quasi_symmetry_by_name():
    table = np.array([[9, 4, 1], [1, 7, 5], [2, 0, 8]])
    fit = tp.fit(tp.log_linear_model(table, "symmetry"), table)
    assert fit.deviance == pytest.approx(2 * xlogy(table, 2 * table / (table + table.T)).sum())
    by_name = fit.exact_test(against="quasi-symmetry")
    assert by_name.p_value == tp.analyse_table(table, "symmetry", against="quasi_symmetry").p_value < 1
    with pytest.raises(tp.InputError, match="not a larger model"):
        tp.analyse_table(table, "quasi-symmetry", against="symmetry")


@pytest.mark.parametrize("table", [[[3, 4, 5]], [[7]], [[4, 0], [5, 0]]])
def test_a_table_without_degrees_of_freedom_has_the_p_value_one(table):
    found = tp.analyse_table(table, count_tables=True)
    assert (found.df, found.p_value, found.tables) == (0, 1, 1)
    assert "cannot contradict" in str(found)


def test_the_worst_cells_are_those_of_the_largest_residuals(result):
    residuals = result.residuals()["residual"]
    worst = result.to_dict()["worst_cells"]
    assert [abs(cell["residual"]) for cell in worst] == pytest.approx(residuals.abs().nlargest(5).tolist())
    assert all(residuals[tuple(cell["levels"])] == cell["residual"] for cell in worst)


def test_a_mosaic_has_tiles_in_proportion_to_the_counts_and_shades_them_by_residual(result):
    (tiles,) = (each for each in result.plot().axes[0].collections if isinstance(each, PolyCollection))
    areas = np.array([np.prod(np.ptp(path.vertices, axis=0)) for path in tiles.get_paths()])
    cells = result.residuals().query("observed > 0")
    assert areas / areas.sum() == pytest.approx(cells["observed"] / 150, rel=0.02)
    assert tiles.get_array().tolist() == pytest.approx(cells["residual"].tolist())
    assert "summed over" in result.plot(["outcome", "arm"]).get_suptitle()
    with pytest.raises(tp.InputError, match="different factors"):
        result.plot(["arm", "arm"])


def test_names_stay_text_in_plots_and_pages():
    frame = pd.DataFrame([[5, 1], [2, 6]], pd.Index(["$\\bad{$", "<b>"], name="$\\no$"), ["=1+1", "x"])
    found = tp.analyse_table(frame)
    found.plot().canvas.draw()
    assert "<b>" not in found._repr_html_() and "&lt;b&gt;" in found._repr_html_()


def test_a_result_is_saved_in_each_format(result, tmp_path):
    again = tp.load(result.save(tmp_path / "r.tpz"), tp.TableAnalysis)
    assert again.to_dict() == result.to_dict() == json.loads(result.save(tmp_path / "r.json").read_text())
    assert pd.read_csv(result.save(tmp_path / "r.csv"))["p_value"][0] == pytest.approx(result.p_value)
    cells = pd.read_excel(result.save(tmp_path / "r.xlsx"), "cells")
    assert cells.iloc[:, :4].to_numpy().tolist() == pd.read_csv(TRIAL).to_numpy().tolist()


def test_a_stored_result_opens_whole():
    found = tp.load(ROOT / "tests" / "stored" / "table-analysis.tpz", tp.TableAnalysis)
    assert (found.p_value, found.tables, found.table.levels[0]) == (pytest.approx(3 / 13), 29, ("Left", "Right"))
    assert found.fit.exact_test(statistic="probability").p_value == pytest.approx(found.p_value)


def test_a_larger_model_whose_levels_are_in_another_order_is_matched_by_name():
    table = pd.DataFrame([[9, 4, 1], [1, 7, 5], [2, 0, 8]], list("abc"), list("abc"))
    fit = tp.fit(tp.log_linear_model(table), table)
    larger = tp.log_linear_model({"row": list("bca"), "column": list("bca")}, "quasi-symmetry")
    shifted = tp.log_linear_model({"row": list("abc"), "column": list("bac")}, "quasi-independence")
    assert fit.exact_test(against=larger).observed == pytest.approx(fit.exact_test(against="quasi-symmetry").observed)
    assert fit.exact_test(against=shifted).observed == pytest.approx(fit.deviance - tp.fit(shifted, table).deviance)
