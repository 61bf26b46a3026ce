"""Every public feature on a small input, a usual one and one about ten times larger. All data are simulated.

./run python -m benchmarks.features [WORD ...] [--library-only]

With words, only the features whose names hold one of them are run. Inputs are made before the clock starts.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import count, permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

import toricperm as tp
from benchmarks import cbn, matrices
from benchmarks.fitting import two_camps
from toricperm.inference.l_estimate import estimate_l
from toricperm.models.decomposability import l_decomposition
from toricperm.models.relabelling import inverse
from toricperm_backends.matrix_text import text_chunks

PROGRAM = Path(sys.executable).with_name("toricperm")
FOLDER = tempfile.TemporaryDirectory()
NUMBERS = count()


class Case(NamedTuple):
    library: Callable[[], object]
    command: tuple = ()


def saved(lines, suffix=".csv"):
    path = Path(FOLDER.name) / f"{next(NUMBERS)}{suffix}"
    with path.open("w") as file:
        file.writelines(lines)
    return path


def matrix_file(rows):
    return saved((chunk.decode() for chunk in text_chunks(rows)), ".mat")


@cache
def ballot_file(n, size, kind="complete"):
    """Top-k ballots stop after 2 to n / 2 + 1 places. Tied ones tie a fifth of the neighbours."""
    rng, names = np.random.default_rng(n), [f"item{item:02}" for item in range(n)]
    rows = ([names[item] for item in row] for row in two_camps(n, size, 100 + n).tolist())
    if kind == "top-k":
        rows = (row[: rng.integers(2, n // 2 + 2)] for row in rows)
    if kind == "tied":
        rows = ([row[0] + "".join(("=" if rng.random() < 0.2 else ",") + x for x in row[1:])] for row in rows)
    return saved(",".join(row) + "\n" for row in rows)


def on_ballots(n, size, kind):
    path = ballot_file(n, size, kind)
    read = partial(tp.read_rankings, path, partial="top-k" if kind == "top-k" else None)
    return read, (path, *(("--partial", "top-k") if kind == "top-k" else ()))


def fit(model, n, size, kind="complete"):
    read, words = on_ballots(n, size, kind)
    return Case(lambda: str(tp.fit(model, read())), ("fit", *words, "--model", model))


def compare(n, size, kind="complete"):
    read, words = on_ballots(n, size, kind)
    return Case(lambda: str(tp.compare(read())), ("compare", *words))


def test(model, n, size):
    read, words = on_ballots(n, size, "complete")
    command = ("test", *words, "--model", model, "--seed", 1)
    return Case(lambda: tp.fit(model, read()).exact_test(rng=1), command)


def on_table(side, command):
    model = tp.table_model((side, side))
    counts = np.random.default_rng(side).poisson(4, side * side)
    words = (command, "--matrix", matrix_file(model.design), "--counts", saved(f"{c}\n" for c in counts))
    if command == "fit":
        return Case(lambda: str(tp.fit(model, counts)), words)
    return Case(lambda: tp.fit(model, counts).exact_test(rng=1), (*words, "--seed", 1))


def reports(n):
    fitted = tp.fit("birkhoff", ballot_file(n, 1000))
    parts = (fitted.parameters, fitted.residuals, fitted.place_marginals, fitted.most_likely, fitted.resample)
    return Case(lambda: [part() for part in parts])


def plots(n):
    fitted = tp.fit("birkhoff", ballot_file(n, 1000))
    drawings = (fitted.plot_marginals, fitted.plot_residuals, fitted.plot_flow)
    return Case(lambda: [draw().savefig(Path(FOLDER.name) / "plot.png") for draw in drawings])


def matrix(n):
    return Case(lambda: tp.model("bi-L", n).matrix, ("matrix", "bi-L", n))


def closed_form(n):
    return Case(lambda: tp.model("S", n).markov_basis(max_degree=2), ("basis", "S", n, "--max-degree", 2))


def graph_model(vertices):
    rng = np.random.default_rng(vertices)
    return tp.matrix_model(matrices.random_graph(vertices, 2 * vertices, rng))


def basis(vertices):
    path = matrix_file(graph_model(vertices).design)
    return Case(lambda: tp.markov_basis(tp.read_matrix(path)), ("basis", path))


def classes(*shape):
    path = matrix_file(tp.matrix_model(matrices.three_way(*shape)).design)
    return Case(lambda: tp.markov_basis(tp.read_matrix(path)).classes(), ("basis", path, "--classes"))


def verify(vertices):
    model = graph_model(vertices)
    moves = model.markov_basis()
    files = matrix_file(model.design), matrix_file(moves.moves)
    return Case(lambda: tp.verify(model, moves.to_array()), ("verify", *files))


def fibre(margin):
    return Case(lambda: tp.fibre(tp.table_model((4, 4)), statistic=[margin] * 8).count())


def on_distribution(function, n):
    weights = dict(zip(permutations(range(1, n + 1)), count(1), strict=False))
    return Case(lambda: function(weights, n))


def learn(events, size):
    rows = cbn.simulated(events, size, 0.25, 100 + events)[1].to_numpy(int).tolist()
    path = saved(",".join(map(str, row)) + "\n" for row in [[f"e{e}" for e in range(events)], *rows])
    return Case(lambda: tp.learn_cbn(path), ("cbn", path))


def on_poset(function, elements):
    poset = cbn.simulated(elements, 1, 0.3, elements)[0]
    return Case(lambda: function(tp.Poset(poset.covers, poset.elements)))


def reproduce(n):
    return Case(lambda: tp.reproduce(["3.3"], [n]), ("reproduce", "-s", "3.3", "-n", n))


def library(function):
    return lambda size: Case(partial(function, size))


def pair_of_l(n):
    return tp.model("L", n), inverse(tp.model("L", n))


# Each feature has a function from a size to its case, and three sizes.
FEATURES = {
    "matrix of bi-L; items": (matrix, 5, 7, 8),
    "quadrics of S; items": (closed_form, 4, 6, 7),
    "basis of a random graph; vertices": (basis, 8, 24, 32),
    "classes, 3 x 3 x k table; k": (partial(classes, 3, 3), 2, 4, 6),
    "verify, random graph; vertices": (verify, 8, 24, 32),
    "Gröbner basis, random graph; vertices": (library(lambda v: graph_model(v).ideal().groebner_basis()), 8, 24, 32),
    "minimal_bases, random graph; vertices": (library(lambda v: tp.minimal_bases(graph_model(v)).count), 8, 24, 32),
    "Hilbert series of inversion; items": (library(lambda n: tp.model("inversion", n).ideal().degree), 3, 4, 5),
    "fibre count, 4 x 4 table; margins": (fibre, 2, 6, 8),
    "closedness of L; items": (library(lambda n: tp.closedness(tp.model("L", n))), 3, 4, 5),
    "locate in S; items": (partial(on_distribution, lambda p, n: tp.locate(tp.model("S", n), p)), 4, 6, 7),
    "l_decomposition; items": (partial(on_distribution, lambda p, n: l_decomposition(p)), 4, 6, 7),
    "estimate_l; items": (partial(on_distribution, lambda p, n: estimate_l(p)), 4, 6, 7),
    "intersection of L and its inverse; items": (library(lambda n: tp.intersection(*pair_of_l(n))), 4, 5, 6),
    "reproduce 3.3; items": (reproduce, 3, 4, 5),
    "fit Plackett-Luce, 10 items; ballots": (partial(fit, "plackett-luce", 10), 100, 100_000, 1_000_000),
    "fit bi-L, 1,000 ballots; items": (lambda n: fit("bi-L", n, 1000), 5, 10, 13),
    "fit Mallows, 1,000 ballots; items": (lambda n: fit("mallows", n, 1000), 5, 20, 200),
    "fit a square table; side": (lambda side: on_table(side, "fit"), 3, 20, 64),
    "fit reports, Birkhoff; items": (reports, 5, 10, 13),
    "fit plots, Birkhoff; items": (plots, 5, 10, 13),
    "compare, 150 ballots; items": (lambda n: compare(n, 150), 4, 7, 10),
    "compare, 1,000 top-k ballots; items": (lambda n: compare(n, 1000, "top-k"), 4, 6, 9),
    "compare, 1,000 tied ballots; items": (lambda n: compare(n, 1000, "tied"), 4, 6, 9),
    "test S, 5 items; ballots": (partial(test, "S", 5), 50, 3000, 30_000),
    "test Birkhoff, 8 items; ballots": (partial(test, "birkhoff", 8), 10, 50, 500),
    "test Plackett-Luce, 5 items; ballots": (partial(test, "plackett-luce", 5), 50, 1000, 10_000),
    "test a square table; side": (lambda side: on_table(side, "test"), 2, 6, 19),
    "cbn, 9 events; genotypes": (partial(learn, 9), 100, 1000, 10_000),
    "J(P) and Birkhoff's theorem; elements": (
        partial(on_poset, lambda p: p.ideal_lattice().distributivity()),
        5,
        35,
        60,
    ),
    "Hibi basis; elements": (partial(on_poset, lambda p: tp.ConjunctiveNetwork(p).hibi_basis()), 5, 35, 60),
    "implicitize, independent coins; coins": (
        library(lambda k: tp.bayesian_network([], nodes=range(k)).ideal()),
        2,
        3,
        4,
    ),
}


def seconds(job):
    started = time.perf_counter()
    job()
    return f"{time.perf_counter() - started:.2f}"


def run_command(words):
    subprocess.run([PROGRAM, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--library-only", action="store_true")
    given = parser.parse_args()
    print("| Feature; size | Sizes | Library, s | Command, s |\n|---|---|---|---|")
    for name, (make, *sizes) in FEATURES.items():
        if given.words and not any(word in name for word in given.words):
            continue
        make(sizes[0]).library()  # Imports, and loads the kernels.
        cases = [make(size) for size in sizes]
        inside = [seconds(case.library) for case in cases]
        outside = [seconds(partial(run_command, c.command)) for c in cases if c.command and not given.library_only]
        cells = [name, *(" / ".join(cell) for cell in ([f"{size:,}" for size in sizes], inside, outside))]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
