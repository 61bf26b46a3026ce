"""Gröbner bases in 4ti2's own order, and integer programs, beside 4ti2. Linux only.

    python -m benchmarks.groebner [--seed S] [--suite FOLDER] [NAME ...]

Both sides start from the matrix and the cost. Our time is that of one library call in a warm process, and 4ti2's that
of its program, in 64 bits. With --suite, the minimize cases of 4ti2's own tests are timed as well.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import toricperm as tp
from benchmarks import matrices, solvers
from toricperm.algebra.bases.projects import with_signs
from toricperm.data.readers.projects import read_project

# 4ti2 is stopped after so many seconds, and the ratio is then a lower bound.
PEER_LIMIT = 30
REPEATS = 5


def with_cost(matrix, rng, largest=100):
    return matrix, rng.integers(1, largest, matrix.shape[1])


def near_multiples(columns, size, rng):
    """A knapsack of Aardal and Lenstra's kind: small multiples of one number, give or take a little."""
    row = np.sort(rng.integers(2, 9, columns)) * size + rng.integers(-8, 9, columns)
    row[:2] = size, size + 1
    return row[None], np.eye(columns, dtype=int)[0]


FAMILIES = {
    "3x4x4 tables": lambda rng: (matrices.three_way(3, 4, 4), None),
    "3x4x4 tables, with a cost": lambda rng: with_cost(matrices.three_way(3, 4, 4), rng),
    "3x3x6 tables": lambda rng: (matrices.three_way(3, 3, 6), None),
    "inversion 5": lambda rng: (matrices.ranking("inversion", 5), None),
    "4x4x4 tables less 10 cells": lambda rng: with_cost(matrices.with_zeros(matrices.three_way(4, 4, 4), 10, rng), rng),
    "graph of 16 vertices, 62 edges": lambda rng: with_cost(matrices.random_graph(16, 62, rng), rng),
    "dense 3 x 13": lambda rng: with_cost(matrices.dense(3, 13, 60, rng), rng),
    "dense 4 x 12": lambda rng: with_cost(matrices.dense(4, 12, 20, rng), rng),
    "dense 5 x 12": lambda rng: (matrices.dense(5, 12, 16, rng), None),
    "knapsack of 12": lambda rng: with_cost(matrices.knapsack(12, 10**6, rng), rng),
    "knapsack of 18": lambda rng: with_cost(matrices.knapsack(18, 10**5, rng), rng),
    "knapsack of near multiples": lambda rng: near_multiples(6, 10**5, rng),
    "ungraded 4 x 12": lambda rng: (rng.integers(-9, 12, (4, 12)), None),
}


def text(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in [rows.shape, *rows])


def fourti2_groebner(matrix, cost):
    """Return the seconds, and the basis or None."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.mat").write_text(text(matrix))
        if cost is not None:
            Path(folder, "m.cost").write_text(text(cost[None]))
        seconds, _, status = solvers._watched([solvers.peer("groebner"), "-q", "m"], folder, PEER_LIMIT)
        return seconds, None if status else tp.read_matrix(Path(folder, "m.gro"), moves=True)


def timed(call):
    started = time.perf_counter()
    return call(), time.perf_counter() - started


def groebner_table(names, seed):
    print("| Input | Binomials | 4ti2 | toricperm | Ratio |\n|---|---|---|---|---|")
    ratios = []
    for number, (name, family) in enumerate(FAMILIES.items()):
        if names and not any(word in name for word in names):
            continue
        matrix, cost = family(np.random.default_rng([seed, number]))
        order = "4ti2" if cost is None else cost
        ours, seconds = timed(lambda: tp.groebner_basis(matrix, order, ties="4ti2", progress=False))  # noqa: B023
        theirs_seconds, theirs = fourti2_groebner(matrix, cost)
        assert theirs is None or set(map(bytes, theirs)) == set(map(bytes, ours.to_array())), name
        above, ratio = ">" * (theirs is None), theirs_seconds / seconds
        ratios += [ratio] * (theirs_seconds >= 1)
        print(
            f"| {name} | {len(ours):,} | {above}{theirs_seconds:.3g} s | {seconds:.3g} s | {above}{ratio:.0f} |",
            flush=True,
        )
    if ratios:
        mean = geometric_mean(ratios)
        print(
            f"\nOf the {len(ratios)} that take 4ti2 at least 1 s: geometric mean {mean:.0f}, least {min(ratios):.0f}."
        )


def fourti2_minimize(project):
    with tempfile.TemporaryDirectory() as folder:
        for suffix, file in project.files.items():
            Path(folder, f"m{suffix}").write_bytes(file.read_bytes())
        command = [solvers.peer("minimize"), "-q", "m"]
        runs = [
            timed(lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True)) for _ in range(REPEATS)
        ]
        return min(seconds for _, seconds in runs), tuple(map(int, Path(folder, "m.min").read_text().split()[1:]))


def native_minimize(stem):
    project = read_project(stem)
    return tp.minimize(
        with_signs(project, "minimize"), project.cost, point=project.solution, ties="4ti2", progress=False
    )


def minimize_table(suite):
    print(f"\n| minimize, best of {REPEATS} | 4ti2 | toricperm | Ratio |\n|---|---|---|---|")
    for stem in sorted(file.with_suffix("") for file in (suite / "minimize").glob("*.zsol")):
        theirs_seconds, theirs = fourti2_minimize(read_project(stem))
        runs = [timed(lambda: native_minimize(stem)) for _ in range(REPEATS)]  # noqa: B023
        assert runs[0][0].point == theirs, stem
        seconds = min(seconds for _, seconds in runs)
        print(
            f"| {stem.name} | {1e3 * theirs_seconds:.1f} ms | {1e3 * seconds:.1f} ms | {theirs_seconds / seconds:.1f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the inputs whose name holds one of these")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--suite", type=Path, help="the folder of 4ti2's tests, which holds minimize/")
    options = parser.parse_args()
    solvers.warm_up()
    tp.groebner_basis(matrices.log_linear((9, 12), [(0,), (1,)]))
    groebner_table(options.names, options.seed)
    if options.suite:
        minimize_table(options.suite)


if __name__ == "__main__":
    main()
