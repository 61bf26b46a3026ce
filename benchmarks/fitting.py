"""Fitting, side by side with choix and statsmodels, and at scale. All data but NASCAR are simulated.

./run --group benchmarks python -m benchmarks.fitting [choix] [glm] [iterations] [size] [--nascar FILE]

FILE is the 2002 NASCAR season, one ordering of driver numbers a row. It is not part of the project.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import toricperm as tp
from toricperm.estimation.plackett_luce.law import PlackettLuceLaw
from toricperm.models.rankings import registry
from toricperm.models.rankings.registry import toric_names


def best_time(function, seconds=1.0):
    """Return the least time of as many runs as fit in `seconds`, and the result."""
    times = []
    while sum(times) < seconds:
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return min(times), result


def two_camps(n, size, seed):
    """Orderings from a mixture of two Plackett-Luce laws, which lies in none of the models."""
    rng = np.random.default_rng(seed)
    common = rng.normal(0, 0.5, n)
    return np.vstack([PlackettLuceLaw(common + rng.normal(0, 0.5, n)).sample(size // 2, rng) for _ in range(2)])


def nascar_ballots(path):
    return tp.read_rankings(path, partial="subset", drop=range(84, 88))


def against_choix(nascar):
    """Each side starts from the orderings in memory. Any gap in log-likelihood is shown."""
    import choix

    cases = {"100,000 ballots on 10 items": two_camps(10, 100_000, 1)}
    if nascar:
        cases["NASCAR"] = nascar_ballots(nascar).orderings
    for title, rows in cases.items():
        n, lists = int(rows.max()) + 1, [[item for item in row if item >= 0] for row in rows.tolist()]

        def ours(n=n, rows=rows):
            ballots = tp.Ballots.tally(list(map(str, range(n))), rows, partial="subset")
            fitted = tp.fit("plackett-luce", ballots)
            return fitted, fitted.log_likelihood

        ours()
        seconds, (fitted, maximum) = best_time(ours)
        print(f"{title}: toricperm {seconds * 1000:,.1f} ms, log-likelihood {maximum:.4f}")
        methods = [choix.ilsr_rankings, choix.mm_rankings] + [choix.opt_rankings] * (len(rows) < 1000)
        for method in methods:
            theirs, theta = best_time(lambda method=method, n=n, lists=lists: method(n, lists, alpha=0.0))
            logs = PlackettLuceLaw(theta).log_subset_probabilities(fitted.data.orderings, fitted.data.tied)
            gap = maximum - fitted.data.counts @ logs
            ratio = theirs / seconds
            print(f"  {method.__name__:14}{theirs * 1000:10,.0f} ms {ratio:6.0f}x  short by {gap:.0e}")


def against_glm():
    """statsmodels is handed counts and a matrix of full rank. toricperm's first fit builds the model too."""
    import statsmodels.api as sm

    from toricperm_backends.linalg.lattice import independent_rows

    ballots = tp.Ballots.tally("ABCDEFG", two_camps(7, 100_000, 2))
    totals = np.zeros(3)
    print("n = 7, 100,000 ballots: model, GLM ms, toricperm ms (first fit, later fits), ratios")
    for name in toric_names():
        model = tp.model(name, 7)
        matrix = model.matrix[independent_rows(model.design)].toarray().T.astype(float)
        counts = np.bincount(model._columns_of(ballots.orderings), ballots.counts, len(matrix))

        def glm(counts=counts, matrix=matrix):
            result = sm.GLM(counts, matrix, family=sm.families.Poisson()).fit()
            return result.deviance, result.pearson_chi2

        def later(name=name):
            fitted = tp.fit(name, ballots)
            return fitted.deviance, fitted.pearson

        def first(later=later):
            registry._kept.cache_clear()
            return later()

        later()
        times, results = zip(*(best_time(function, 0.5) for function in (glm, first, later)), strict=True)
        assert np.allclose(results[0], results[1], rtol=1e-6), results
        totals += times
        print(_glm_row(name, *times))
    print(_glm_row("all six", *totals))


def _glm_row(name, glm, first, later):
    ratios = f"{glm / first:7.0f}x{glm / later:7.0f}x"
    return f"  {name:10}{glm * 1e3:8.1f}{first * 1e3:8.2f}{later * 1e3:8.2f}{ratios}"


def iterations(nascar):
    cases = {f"1,000 ballots on {n} items": tp.read_rankings(two_camps(n, 1000, n), "orderings") for n in (5, 20)}
    for title, ballots in (cases | ({"NASCAR": nascar_ballots(nascar)} if nascar else {})).items():
        print(title, {m: tp.fit("plackett-luce", ballots, method=m).iterations for m in ("em", "mm", "newton")})


def command(*arguments):
    """Run the command line in a new process, and print its time and peak memory."""
    program = [sys.executable, "-c", "from toricperm.cli.app import main; main()"]
    started = time.perf_counter()
    with subprocess.Popen([*program, *map(str, arguments), "--json"], stdout=subprocess.PIPE) as process:
        json.loads(process.stdout.read())
        megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    words = " ".join(getattr(word, "name", word) for word in arguments)
    print(f"  {words:52}{time.perf_counter() - started:6.1f} s {megabytes:6,.0f} MB", flush=True)


def size():
    with tempfile.TemporaryDirectory() as folder:

        def saved(n, count):
            path = Path(folder) / f"{count}_on_{n}.csv"
            rows = two_camps(n, count, n).astype(np.int8)
            with path.open("w") as file:
                file.writelines(",".join(f"item{item}" for item in row.tolist()) + "\n" for row in rows)
            return path

        command("compare", saved(5, 5000))
        for count in (100_000, 1_000_000):
            command("fit", saved(10, count), "--model", "bi-L")
        path = saved(16, 10_000)
        for name in toric_names():
            command("fit", path, "--model", name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--nascar", type=Path)
    given = parser.parse_args()
    parts = {
        "size": size,
        "choix": lambda: against_choix(given.nascar),
        "glm": against_glm,
        "iterations": lambda: iterations(given.nascar),
    }
    for name in given.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
