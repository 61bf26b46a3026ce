"""`toricperm 4ti2` beside the real programs, and behind its launchers."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import toricperm as tp
from tests.lattice_oracle import random_generators, rows, up_to_sign
from toricperm_backends.external.fourti2 import real_program
from toricperm_backends.selection import backend_named

CUBIC = [[1, 1, 1, 1], [0, 1, 2, 3]]
posix = pytest.mark.skipif(os.name != "posix", reason="the launchers need a POSIX shell")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(stem, **files):
    for suffix, entries in files.items():
        table = np.atleast_2d(entries)
        lines = [table.shape, *table.tolist()]
        Path(f"{stem}.{suffix.replace('_', '.')}").write_text("".join(" ".join(map(str, x)) + "\n" for x in lines))


def read(name):
    return tp.read_matrix(name, moves=True) if not name.endswith(".min") else np.loadtxt(name, int, skiprows=1)


def both(cli, program, suffix, **files):
    """Return our answer and 4ti2's, each None if the program fails."""
    write("ours", **files)
    write("theirs", **files)
    failed = subprocess.run([real_program(program), "-q", "theirs"], capture_output=True, timeout=60).returncode
    ours = None if cli("4ti2", program, "ours").status else read(f"ours{suffix}")
    return ours, None if failed else read(f"theirs{suffix}")


def random_project(rng):
    """A graded or ungraded matrix or lattice, at times with a free variable."""
    kind = rng.integers(4)
    files = (
        {"mat": rng.integers(1 - 3 * kind, 7, (2, 5))} if kind < 2 else {"lat": random_generators(rng, kind == 2, 5)}
    )
    if "lat" in files:  # 4ti2 wants independent generators.
        files["lat"] = tp.Lattice(files["lat"]).basis
    return files | ({"sign": rng.permutation([0, 1, 1, 1, 1])} if rng.random() < 0.3 else {})


def lattice_in(files):
    free = np.flatnonzero(np.equal(files.get("sign", 1), 0))
    return tp.Lattice(files["lat"], free) if "lat" in files else tp.Lattice.kernel(files["mat"], free)


@pytest.mark.fourti2
@pytest.mark.parametrize("seed", range(40))
def test_groebner_bases_are_those_of_4ti2(seed, cli):
    rng = np.random.default_rng(seed)
    files = random_project(rng)
    if seed % 3:
        files["cost"] = rng.integers(-1, 4, 5) * files.get("sign", 1)
    ours, theirs = both(cli, "groebner", ".gro", **files)
    assert (ours is None) == (theirs is None)
    assert ours is None or rows(ours) == rows(theirs)


@pytest.mark.fourti2
@pytest.mark.parametrize("seed", range(20))
def test_markov_bases_generate_what_those_of_4ti2_do(seed, cli):
    files = random_project(np.random.default_rng(seed))
    ours, theirs = both(cli, "markov", ".mar", **files)
    assert tp.verify(lattice_in(files), ours) and tp.verify(lattice_in(files), theirs) and len(ours) <= len(theirs)


@pytest.mark.fourti2
@pytest.mark.parametrize("seed", range(15))
def test_optima_and_normal_forms_are_those_of_4ti2(seed, cli):
    rng = np.random.default_rng(seed)
    files = {"mat": rng.integers(1, 12, (2, 6)), "cost": rng.integers(1, 50, 6)}
    points = rng.integers(0, 25, (4, 6))
    groebner = both(cli, "groebner", ".gro", **files)[1]
    ours, theirs = both(cli, "normalform", ".nf", **files, feas=points, gro=groebner)
    assert ours.tolist() == theirs.tolist()
    Path("ours.gro").unlink()
    assert cli("4ti2", "normalform", "ours").status == 0 and read("ours.nf").tolist() == theirs.tolist()
    best, their_best = both(cli, "minimize", ".min", **files, zsol=points[0])
    assert best.tolist() == theirs[0].tolist() and files["cost"] @ best == files["cost"] @ their_best


@pytest.mark.fourti2
@pytest.mark.parametrize("seed", range(10))
def test_truncations_and_kernels_are_those_of_4ti2(seed, cli):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(1, 9, (2, 6))
    ours, theirs = both(cli, "groebner", ".gro", mat=matrix, weights=matrix, weights_max=rng.integers(15, 60, 2))
    assert rows(ours) == rows(theirs)
    ours, theirs = both(cli, "zbasis", ".lat")
    assert tp.Lattice(ours) == tp.Lattice(theirs) and len(ours) == len(theirs)


@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("markov", "-parb"),
        ("markov", "-p 32 -a fifo -g project-and-lift -m no -r 100 -f 10 -t w"),
        ("groebner", "--precision=arb --quiet"),
        ("graver", "-q -p gmp"),
        ("hilbert", "--precision=gmp -vv --update=2 -n -b 60 -l"),
        ("zsolve", "-b60 --verbose=3 -m --prec 64"),
    ],
)
def test_the_options_of_4ti2_are_taken_in_silence(program, options, cli):
    write("a", mat=CUBIC)
    for words in [*options.split(), "a"], ["a", *options.split()]:
        run = cli("4ti2", program, *words)
        assert (run.status, run.err) == (0, "")


def test_the_method_of_truncation_is_honoured(cli):
    write("a", mat=CUBIC, zsol=[0, 1, 1, 0])
    sizes = [
        cli("4ti2", "markov", "-t", method, "a").status or len(read("a.mar")) for method in ("ip", "weight", "none")
    ]
    assert sizes[0] == 1 <= sizes[1] <= sizes[2] == 3


def test_the_longest_vectors_are_written_on_request(cli):
    write("a", mat=CUBIC)
    cli("4ti2", "graver", "-m", "a")
    assert up_to_sign(read("a.maxnorm")) == {(2, -3, 0, 1), (1, 0, -3, 2)}


@pytest.mark.parametrize(("rhs", "cost", "word"), [([1], [1, 1, 0], "infeasible"), ([2], [0, 0, -1], "unbounded")])
def test_a_program_without_an_optimum_says_so_and_leaves_no_answer(rhs, cost, word, cli):
    write("a", mat=[2, 3, 0], cost=cost, rhs=rhs, min=[9, 9, 9])
    run = cli("4ti2", "minimize", "-q", "a")
    assert (run.status, run.err, Path("a.min").exists()) == (1, f"toricperm: the problem is {word}\n", False)


@pytest.mark.parametrize(
    ("words", "files", "message"),
    [
        ("markov a", {"rel": ["<", "="]}, "a.rel cannot be applied"),
        ("markov a", {"sign": [1, 1, -1, 1]}, "a.sign holds -1"),
        ("markov a", {"sign": [1, 1, 1]}, "one for each variable"),
        ("markov a", {"weights": [1, 1, 1, 1]}, "needed together"),
        ("markov a", {"lat": [1, -2, 1, 0]}, "does not span"),
        ("markov a", {"zsol": [1, 0, 0, 0], "rhs": [2, 3]}, "is no solution"),
        ("groebner a", {"cost": [1, 2]}, "has 2 columns"),
        ("minimize a", {"cost": [1, 2, 3, 4]}, "a.zsol"),
        ("normalform a", {"feas": [1, 1, 1, 1], "gro": [1, 0, 0, -1]}, "no move"),
        ("markov b", {}, "no b.mat"),
        ("markov --frobnicate a", {}, "frobnicate"),
        ("markof a", {}, "no program 'markof'"),
        ("", {}, "name a program"),
    ],
)
def test_what_cannot_be_honoured_is_refused(words, files, message, cli):
    write("a", mat=CUBIC, **files)
    run = cli("4ti2", *words.split())
    assert run.status == 2 and message in run.err


def test_the_other_commands_take_a_project_by_its_stem(cli):
    write("a", lat=[[2, -2, 0], [0, 1, -1]], cost=[-1, 0, 0])
    run = cli("basis", "a", "--output", "a.mar")
    assert run.status == 0 and "a.cost is set aside" in run.err
    assert cli("verify", "a.lat", "a.mar").status == 0
    assert '"size": 2' in cli("groebner", "a", "--output", "a.gro", "--json").out
    assert rows(read("a.gro")) == {(-2, 2, 0), (0, -1, 1)}
    assert "given twice" in cli("groebner", "a", "--order", "lex").err
    assert "overwrite" in cli("groebner", "a", "--output", "a.cost").err
    write("a", zsol=[0, 1, 0])
    assert "TRUNCATED to one fibre: 1 move" in cli("basis", "a").out
    assert "a.zsol cannot be applied" in cli("verify", "a", "a.mar").err


def test_the_command_groebner_takes_a_model_and_a_cost(cli):
    assert '"size": 6' in cli("groebner", "L", 4, "--order", "lex", "--json").out
    write("a", mat=[1, 2, 3])
    assert cli("groebner", "a.mat", "--cost=-1,0,0", "--ties", "4ti2", "-o", "b.gro").status == 0
    assert rows(read("b.gro")) == {(-2, 1, 0), (-3, 0, 1)}


@pytest.fixture
def launchers(cli, tmp_path):
    folder = tmp_path / "our programs"
    assert cli("4ti2", "--launchers", folder).status == 0
    return folder


@posix
def test_a_launcher_is_silent_on_standard_error(launchers):
    write("a $b", mat=CUBIC)
    Path("typer.py").write_text("raise SystemExit('a module in the working folder was imported')")
    run = subprocess.run([launchers / "markov", "-parb", "a $b"], capture_output=True, env={})
    assert (run.returncode, run.stderr, len(read("a $b.mar"))) == (0, b"", 3)


def test_launchers_replace_only_launchers(launchers, cli):
    assert cli("4ti2", "--launchers", launchers).status == 0
    (launchers / "output").write_text("mine")
    assert cli("4ti2", "--launchers", launchers).status == 2 and (launchers / "output").read_text() == "mine"


def test_the_backend_never_takes_a_launcher_for_4ti2(launchers, cli, monkeypatch):
    monkeypatch.delenv("TORICPERM_4TI2", raising=False)
    monkeypatch.setenv("PATH", str(launchers))
    assert backend_named("4ti2").version() is None
    for named in launchers, launchers / "markov":
        monkeypatch.setenv("TORICPERM_4TI2", str(named))
        assert backend_named("4ti2").version() is None
    run = cli("4ti2", "circuits", "a")
    assert run.status == 3 and "4ti2 was not found" in run.err


@posix
@pytest.mark.fourti2
def test_other_programs_pass_through_to_the_real_4ti2_behind_the_launchers(launchers, monkeypatch):
    monkeypatch.setenv("PATH", f"{launchers}{os.pathsep}{os.environ['PATH']}")
    write("a", mat=CUBIC)
    assert subprocess.run(["circuits", "-q", "a"], capture_output=True).returncode == 0
    assert up_to_sign(read("a.cir")) == {(1, -2, 1, 0), (0, 1, -2, 1), (2, -3, 0, 1), (1, 0, -3, 2)}


MACAULAY2_SCRIPT = """
programPaths#"4ti2" = "FOLDER/"
needsPackage "FourTiTwo"
A = matrix {{1,1,1,1},{0,1,3,4}}
R = QQ[a..d]
S = QQ[s,t]
I = ker map(S, R, {s, s*t, s*t^3, s*t^4})
assert(toricMarkov(A, R) == I and numRows toricMarkov A == 4)
assert(toricMarkov(matrix {{2,-2,0,0}}, R, InputType => "lattice") == ideal(a^2 - b^2))
W = QQ[a..d, MonomialOrder => {Weights => {1,7,50,2}}]
G = toricGroebner(A, W, Weights => {1,7,50,2})
assert(set G_* === set flatten entries gens gb sub(I, W))
graver = entries toricGraver matrix {{1,2,3}}
assert(#graver == 5 and all({{2,-1,0}, {3,0,-1}, {1,1,-1}, {1,-2,1}, {0,3,-2}}, v -> member(v, graver | -graver)))
assert(set entries hilbertBasis matrix {{1,1,-2}} === set {{2,0,1}, {1,1,1}, {0,2,1}})
"""


@posix
@pytest.mark.macaulay2
def test_macaulay2_gets_right_answers_from_the_launchers(cli, tmp_path):
    folder = tmp_path / "bin"
    assert cli("4ti2", "--launchers", folder).status == 0
    for name in "markov", "groebner", "graver", "hilbert":
        script = (folder / name).read_text()
        (folder / name).write_text(script.replace("exec ", f"echo {name} >> '{tmp_path}/calls'\nexec "))
    Path("job.m2").write_text(MACAULAY2_SCRIPT.replace("FOLDER", str(folder)))
    run = subprocess.run([os.environ.get("TORICPERM_MACAULAY2", "M2"), "--script", "job.m2"], capture_output=True)
    assert run.returncode == 0, run.stderr
    assert set(Path("calls").read_text().split()) == {"markov", "groebner", "graver", "hilbert"}
