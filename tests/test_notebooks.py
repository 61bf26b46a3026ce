"""Runs each notebook from a clean kernel, in a copy of its folder."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

# What the prose of each notebook relies on.
CLAIMS = {
    "1": """
assert nx.is_connected(fibre.graph(basis))
assert not nx.is_connected(fibre.graph(quadrics))
""",
    "2": """
assert [family.is_unique for family in families.values()] == [True, True, False]
assert len(graph) == 4 and nx.is_tree(graph)
""",
    "3": """
assert not FULL_RUN and by_degree["moves"].to_dict() == {2: 498, 3: 32, 4: 10176}
assert bound.degree > 8 and recounted == len(bound.components) and meetings.other > singles.other == 0
assert exceptions.any(axis=1).tolist() == [True, True, False]
""",
    "4": """
assert single.deviance > 3 * single.df and test.p_value > 0.05 > group_test.p_value
assert [set(camp.worths().to_pandas().index[:2]) for camp in camps.components] == [{"Ada", "Cleo"}, {"Ben", "Eva"}]
""",
    "5": """
assert set(fit.relations) == {*poset.covers, ("C", "E")}
assert fit.fit_p_value > 0.05 > exclusive.fit_p_value and exclusive.worst_pairs[0][:2] == ("F", "G")
assert fit.held_out_log_likelihood > fit.independent_log_likelihood and "A" in patient.genotype
assert panel.error_model == "separate" and panel.poset == truth
""",
    "6": """
assert 0.05 < plain.p_value < 0.1 and plain.test.method == "network" and party.p_value < 1e-100
assert given_party.p_value > 0.5 and common.p_value > 0.5
assert symmetry.p_value < 0.001 and quasi.p_value > 0.05
""",
}


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def pictures(notebook):
    return sum("image/png" in output.get("data", ()) for output in outputs(notebook))


def execute(notebook, folder, client=NotebookClient):
    client(notebook, timeout=900, resources={"metadata": {"path": folder}}).execute()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A place for notebooks beside the examples, where neither 4ti2 nor Macaulay2 is found."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for variable in ("TORICPERM_4TI2", "TORICPERM_MACAULAY2"):
        monkeypatch.setenv(variable, str(tmp_path / "absent"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    (tmp_path / "notebooks").mkdir()
    return tmp_path / "notebooks"


@each_notebook
def test_a_notebook_runs_alone_and_draws_its_pictures(path, folder):
    notebook = nbformat.read(path, 4)
    saved_pictures = pictures(notebook)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[path.name[0]]))
    execute(notebook, folder)
    assert pictures(notebook) == saved_pictures > 0
    assert not [output.text for output in outputs(notebook) if "Warning" in output.get("text", "")]
    assert not list(folder.iterdir())


@each_notebook
def test_a_notebook_is_saved_small_with_clean_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in outputs(notebook))
    text = path.read_text(encoding="utf-8")
    assert len(text) < 200_000
    assert not re.search(r"[\s\"'](/\w+){2}|\b[A-Z]:\\\\", re.sub(r'"image/png": ".*"', "", text))
    for link in re.findall(r"\]\((\.\./[^)#]*)", text):
        assert (path.parent / link).exists()


def test_a_long_run_shows_its_progress_in_one_line_and_then_clears_it(folder):
    source = """
import toricperm as tp
from toricperm._core import progress

tp.model("bi-L", 4).markov_basis()
progress.QUIET_SECONDS = 0
try:
    tp.model("bi-L", 5).markov_basis(timeout=2, threads=2)
except tp.Stopped:
    pass
"""
    updates = []

    class Watching(NotebookClient):
        def process_message(self, message, *arguments):
            if message["msg_type"] == "update_display_data":
                updates.append(message["content"]["data"]["text/plain"])
            return super().process_message(message, *arguments)

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    execute(notebook, folder, Watching)
    assert any(re.match(r"\[\d+ s\] \S", update) for update in updates)
    assert {output.data["text/plain"] for output in outputs(notebook) if "data" in output} == {""}
