"""A user's type checker sees the signatures of the installed package."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RIGHT = """
import numpy as np

import toricperm as tp

ballots = tp.read_rankings("votes.csv")
log_likelihood: float = tp.fit("L", ballots, timeout=60).log_likelihood
basis: tp.MarkovBasis = tp.markov_basis([[1, 1, 1], [0, 1, 2]])
poset = tp.Poset([("A", "C"), ("B", "C")], "ABC")
genotypes = tp.ConjunctiveNetwork(poset).simulate({"A": 0.5, "B": 0.5, "C": 0.8}, 100, rng=np.random.default_rng())
error_rate: float | None = tp.learn_cbn(genotypes, poset, bootstrap=10, memory="1GB").error_rate
tp.learn_cbn(np.eye(3), [[1, 2]], rng=None)
tp.Distribution({"123": 1, "213": "1/3"}).relabelled(left=(2, 1, 3))
tp.intersection(tp.model("L", 4), tp.inversion_model(4, [(2, 1), "312"]), timeout=1.5)
tp.reproduce(["3.3", "3.4"], n=range(4, 6))
"""
WRONG = [
    'tp.fit(3.5, tp.read_rankings("votes.csv"))',
    'tp.fit("L", 3.5)',
    'tp.fit("L", tp.read_rankings("votes.csv"), timeout="a minute")',
    "tp.learn_cbn(3.5)",
    'tp.learn_cbn("genotypes.csv", bootstrap="100")',
    'tp.learn_cbn("genotypes.csv", time_out=60)',
    'tp.learn_cbn("genotypes.csv").log_likelihood.upper()',
    'tp.Poset(("KR", "AS"))',
    "tp.reproduce(3.9)",
    "tp.no_such_function()",
]


def output(*command, folder, check=True):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MYPYPATH")}
    run = subprocess.run(command, cwd=folder, env=environment, check=check, stdout=subprocess.PIPE, text=True)
    return run.stdout.strip()


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """A folder, and a Python that has the wheel and borrows only the dependencies of this one."""
    uv = os.environ.get("UV") or pytest.skip("the wheel is built with uv; run the tests through ./run")
    folder = tmp_path_factory.mktemp("wheel")
    python = folder / "environment" / "bin" / "python"
    output(uv, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT, folder=folder)
    output(uv, "venv", "--quiet", "--python", sys.executable, "environment", folder=folder)
    output(uv, "pip", "install", "--quiet", "--no-deps", "--python", python, *folder.glob("*.whl"), folder=folder)
    # Python follows no further .pth file from there, so the checkout itself stays out of sight.
    packages = output(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))", folder=folder)
    Path(packages, "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder, python


@pytest.fixture(scope="module")
def complaints(installation):
    """What mypy says of the right script and of a script with all the wrong lines."""
    folder, python = installation
    (folder / "right.py").write_text(RIGHT)
    (folder / "wrong.py").write_text("\n".join(["import toricperm as tp", *WRONG]))
    command = [sys.executable, "-m", "mypy", "--python-executable", python, "right.py", "wrong.py"]
    report = output(*command, folder=folder, check=False)
    assert "(checked 2 source files)" in report
    return report


def test_the_wheel_imports_from_where_it_is_installed(installation):
    folder, python = installation
    script = "import inspect, toricperm; print(inspect.getfile(toricperm.Stopped), inspect.getfile(toricperm.Poset))"
    assert output(python, "-c", script, folder=folder).count(str(folder)) == 2


def test_mypy_accepts_a_right_script(complaints):
    assert [line for line in complaints.splitlines() if ": error:" in line and not line.startswith("wrong.py")] == []


@pytest.mark.parametrize("line", WRONG)
def test_mypy_rejects_a_wrong_call(line, complaints):
    assert re.search(rf"^wrong\.py:{WRONG.index(line) + 2}: error", complaints, re.MULTILINE)
