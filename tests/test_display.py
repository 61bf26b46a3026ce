"""Results show as tables or mathematics, stay short, and keep users' names as text."""

import csv
import io
import re
import shutil
import subprocess
from html.parser import HTMLParser
from itertools import permutations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import openpyxl
import pandas
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib import pyplot

import toricperm as tp

NAMES = ["<img src=x>", r"$\oops{$", "=cmd|' /c calc'!A1", r"@a_b & \(50%\) #~^"]
TAGS = {"div", "p", "strong", "table", "thead", "tbody", "tr", "th", "td", "span"}
CUBIC = [[3, 2, 1, 0], [0, 1, 2, 3]]


class Page(HTMLParser):
    """The tags of some HTML, and the runs of text between them, in which MathJax looks for its delimiters."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.runs = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.runs.append(data)


def shown(value):
    """Return what a notebook is sent for this value, by media type."""
    return DisplayFormatter().format(value)[0]


def ballots_on(names):
    orderings = list(permutations(names))
    return tp.read_rankings({row: 5 + 7 * i % 11 for i, row in enumerate(orderings)}, items=names)


def network_on(names):
    return tp.ConjunctiveNetwork(tp.Poset([(names[0], names[2]), (names[1], names[2])], names))


def genotypes_on(names):
    return pandas.DataFrame(network_on(names).simulate([0.7] * 4, 300, rng=0), columns=names)


RESULTS = {
    "ballots": ballots_on,
    "fit": lambda names: tp.fit("L", ballots_on(names)),
    "plackett-luce": lambda names: tp.fit("plackett-luce", ballots_on(names)),
    "mallows": lambda names: tp.fit("mallows", ballots_on(names)),
    "comparison": lambda names: tp.compare(ballots_on(names), ["L", "bi-S"]),
    "matrix fit": lambda names: tp.fit(tp.matrix_model(CUBIC, names, names[:2], names[0]), [4, 3, 2, 5]),
    "test": lambda names: RESULTS["matrix fit"](names).exact_test(rng=0),
    "model": lambda names: tp.matrix_model(CUBIC, names, name=names[0]),
    "basis": lambda names: tp.matrix_model(CUBIC, names).markov_basis(),
    "classes": lambda names: RESULTS["basis"](names).classes(),
    "groebner": lambda names: tp.matrix_model(CUBIC, names).ideal().groebner_basis(),
    "verification": lambda names: tp.verify(tp.matrix_model(CUBIC, names), [[1, -2, 1, 0]]),
    "poset": lambda names: network_on(names).poset,
    "network": network_on,
    "genotypes": lambda names: RESULTS["cbn"](names).genotypes,
    "cbn": lambda names: tp.learn_cbn(genotypes_on(names), error_rate=0),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_shows_as_a_table_in_which_names_are_text(kind):
    page = Page(shown(RESULTS[kind](NAMES))["text/html"])
    assert "table" in page.tags and page.tags <= TAGS
    assert any(name in "".join(page.runs) for name in NAMES)
    assert [run for run in page.runs if len(run) > 1 and re.search(r"[$\\]", run)] == []


@pytest.mark.parametrize("kind", RESULTS)
def test_a_name_sends_no_control_character_to_a_terminal(kind):
    assert "\x1b" not in repr(RESULTS[kind]([f"{letter}\x1b[2J" for letter in "abcd"]))


@pytest.mark.parametrize(
    "make",
    [
        lambda: tp.model("L", 4).markov_basis(),
        lambda: tp.model("L", 4).ideal().groebner_basis(),
        lambda: tp.matrix_model(CUBIC, ["AA", "Aa", "a A", "é"]).markov_basis(),
        lambda: network_on("abcd").hibi_basis(),
    ],
)
def test_a_set_of_moves_shows_as_mathematics(make):
    moves = make()
    (formulas,) = [run for run in Page(shown(moves)["text/html"]).runs if run.startswith("$$")]
    assert all(move.to_latex() in formulas for move in moves[:5])


def test_a_binomial_shows_as_mathematics():
    latex = shown(tp.model("L", 4).markov_basis()[0])["text/latex"]
    assert latex == "$x_{1234} x_{2143} - x_{1243} x_{2134}$"


@pytest.mark.parametrize("name", [*NAMES, "a_b", "*a* `b`", "[a](b)"])
def test_a_binomial_shows_as_text_if_a_notebook_could_misread_a_name(name):
    assert shown(tp.Binomial.from_move([1, -1], [name, "b"])) == {"text/plain": f"x[{name}] - x[b]"}


def test_latex_escapes_every_special_character_of_a_name():
    latex = tp.Binomial.from_move([1], [r"\a{$}&#_%^~<>"]).to_latex()
    words = r"\textbackslash{}a\{\$\}\&\#\_\%\textasciicircum{}\textasciitilde{}\textless{}\textgreater{}"
    assert latex == rf"x_{{\text{{{words}}}}} - 1"


def test_a_million_moves_show_in_a_screenful():
    # The moves are the incomparable pairs of subsets: all pairs, less the 3^n - 2^n nested ones.
    lattice = tp.ConjunctiveNetwork(tp.Poset([], range(11))).hibi_basis()
    assert len(lattice) == (4**11 + 2**11) // 2 - 3**11 > 10**6
    for text in shown(lattice).values():
        assert len(text) < 4000 and f"{len(lattice) - 20:,} more" in text


@pytest.mark.parametrize(
    "make",
    [
        lambda: tp.model("L", 7).markov_basis(),
        lambda: tp.model("bi-L", 500),
        lambda: tp.model("S", 12).outcomes,
        lambda: tp.Binomial.from_move(np.resize([1, -1], 100_000)),
        lambda: tp.Poset([(i, i + 1) for i in range(1000)]),
        lambda: tp.fit("L", [list(map("c{}".format, row)) for row in permutations(range(7))]),
        lambda: tp.fit("plackett-luce", [[f"c{i}" for i in range(500)][::step] for step in (1, -1)]),
        lambda: tp.read_rankings([[f"c{i}" for i in range(5000)]]),
    ],
)
def test_a_large_result_shows_briefly(make):
    assert max(map(len, shown(make()).values())) < 8000


PLOTS = {
    "marginals": lambda: RESULTS["fit"](NAMES).plot_marginals(),
    "residuals": lambda: RESULTS["matrix fit"](NAMES).plot_residuals(),
    "flow": lambda: RESULTS["fit"](NAMES).plot_flow(),
    "test": lambda: RESULTS["test"](NAMES[1:] + NAMES[:1]).plot(),
    "poset": lambda: RESULTS["poset"](NAMES).draw().figure,
    "cbn": lambda: RESULTS["cbn"](NAMES).draw().figure,
}


def texts_drawn(figure):
    picture = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture, format="svg")
    pyplot.close(figure)
    return "\n".join(ElementTree.fromstring(picture.getvalue()).itertext())


@pytest.mark.parametrize("kind", PLOTS)
def test_a_plot_draws_dollar_signs_as_they_are(kind):
    assert NAMES[1] in texts_drawn(PLOTS[kind]())


def test_a_diagram_spells_out_a_control_character_which_svg_cannot_hold():
    assert r"a\x1b" in texts_drawn(tp.Poset([("a\x1b", "b")]).draw().figure)


@pytest.mark.parametrize("kind", ["fit", "plackett-luce", "matrix fit", "comparison"])
def test_no_cell_of_a_saved_workbook_is_a_formula(kind, tmp_path):
    book = openpyxl.load_workbook(RESULTS[kind](NAMES[2:] + NAMES[:2]).save(tmp_path / "saved.xlsx"))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert any(str(cell.value).startswith(NAMES[2]) for cell in cells)
    assert "f" not in {cell.data_type for cell in cells}


@pytest.mark.parametrize("kind", ["fit", "plackett-luce", "matrix fit", "comparison", "classes"])
def test_no_cell_of_a_saved_csv_file_starts_like_a_formula(kind, tmp_path):
    text = RESULTS[kind](NAMES[2:] + NAMES[:2]).save(tmp_path / "saved.csv").read_text(encoding="utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert any(NAMES[2] in cell for cell in cells)
    assert [cell for cell in cells if re.match(r"\s*([=@]|[+-][^\d])", cell)] == []


SCRIPT_NAMES = ['a\nerror "ran"', 'b\rerror "ran"', '*- error "ran" -*', '"; error "ran']


@pytest.mark.parametrize("of_ideal", [False, True])
def test_names_reach_a_macaulay2_script_only_as_comments(of_ideal):
    model = tp.matrix_model(CUBIC, SCRIPT_NAMES, name=SCRIPT_NAMES[0])
    script = (model.ideal() if of_ideal else model.markov_basis()).to_macaulay2()
    lines = [line for line in script.splitlines() if "ran" in line]
    assert len(lines) >= 4 and all(line.startswith("-- ") for line in lines)


@pytest.mark.macaulay2
def test_macaulay2_runs_a_script_with_odd_names(tmp_path):
    script = tp.matrix_model(CUBIC, SCRIPT_NAMES).markov_basis().to_macaulay2()
    (tmp_path / "cubic.m2").write_text(script + "print degree I\n")
    program = shutil.which("M2") or pytest.skip("M2 is not on PATH")
    run = subprocess.run([program, "--script", "cubic.m2"], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "3\n")
