"""Graver and Hilbert bases, side by side with 4ti2 and Normaliz. Linux only.

    python -m benchmarks.graver [--seed S] [--only graver|hilbert] [--limit SECONDS]
    python -m benchmarks.graver --large [--only graver|hilbert]

Ours is one library call in a process that has loaded its kernels, and a peer's is its whole command. Columns are
shuffled by the seed. A random matrix gains columns until its basis has a stated size. Normaliz runs on all cores, by
its default method and by its dual one, and the faster counts. A peer that is stopped gives a lower bound on the ratio.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import toricperm as tp
from benchmarks import matrices
from benchmarks.solvers import Run, _external, _lines, _peak_megabytes, _watched, peer

BASES = {"graver": tp.graver_basis, "hilbert": tp.hilbert_basis}
# Bases of these sizes take the peers seconds.
LEAST_SIZES = {"graver": 12_000, "hilbert": 5_000}


def equal_sums(lines):
    return lines[1:] - lines[0]


def magic(side):
    row, column = np.indices((side, side)).reshape(2, -1)
    lines = [index == k for index in (row, column) for k in range(side)]
    return equal_sums(np.array([*lines, row == column, row + column == side - 1], int))


def grown(kind, name, matrix, rng):
    """Take random columns until the basis is large enough."""
    drawn = rng.permutation(matrix, axis=1)
    width = next(width for width in count(2) if len(BASES[kind](drawn[:, :width])) >= LEAST_SIZES[kind])
    return f"{name}, {width} columns", False, drawn[:, :width]


def random_cases(kind, shapes, rng):
    for rows, least, most in shapes:
        name = f"{rows} random row{'s' * (rows > 1)} from {least} to {most}"
        yield grown(kind, name, rng.integers(least, most + 1, (rows, 100)), rng)


def graver_cases(rng):
    yield "3x3x4 tables", True, matrices.three_way(3, 3, 4)
    yield "5x6 tables", True, matrices.log_linear((5, 6), [(0,), (1,)])
    yield "complete graph on 8 vertices", True, matrices.random_graph(8, 28, rng)
    yield "rational normal curve of degree 12", True, matrices.homogeneous(np.arange(13)[None])
    yield "the row 1..14", False, np.arange(1, 15)[None]
    yield grown("graver", "3x4x4 tables with random zeros", matrices.three_way(3, 4, 4), rng)
    yield from random_cases("graver", [(1, 20, 300), (2, 1, 12), (3, -3, 3), (7, 0, 1)], rng)


def hilbert_cases(rng):
    yield "5x5 magic squares", True, magic(5)
    yield "partition identities up to 11", True, np.append(np.arange(1, 12), -np.arange(1, 12))[None]
    yield "zero-sum sequences modulo 23", True, np.append(np.arange(1, 23), -23)[None]
    yield "4x6 tables with equal row sums and equal column sums", True, balanced(4, 6)
    yield grown("hilbert", "6x6 magic squares with random zeros", magic(6), rng)
    yield from random_cases("hilbert", [(1, -200, 200), (2, -10, 10), (3, -4, 4), (6, -1, 1)], rng)


def balanced(rows, columns):
    row, column = np.indices((rows, columns)).reshape(2, -1)
    return np.vstack([equal_sums(1 * (index == np.unique(index)[:, None])) for index in (row, column)])


def _native(kind, matrix):
    tp.graver_basis(matrices.three_way(3, 3, 3)), tp.hilbert_basis([[20_000, 7, -20_003]])
    started = time.perf_counter()
    basis = BASES[kind](matrix, "native", progress=False)
    return Run(time.perf_counter() - started, _peak_megabytes("self"), basis.moves.to_scipy())


def native(kind, matrix):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_native, kind, matrix).result()


def fourti2(kind, matrix, limit):
    return _external([peer(kind), "-q", "m"], "m.mat", _lines([matrix.shape, *matrix]), f"m.{kind[:3]}", limit)


def normaliz(matrix, method, limit):
    """Its file of generators may hold more than the basis, so the answer is read from its report."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.in").write_text(f"amb_space {matrix.shape[1]}\nequations {len(matrix)}\n{_lines(matrix)}")
        seconds, megabytes, status = _watched([peer("normaliz"), f"-x={os.cpu_count()}", method, "m"], folder, limit)
        if status:
            return Run(seconds, megabytes, None, failed=seconds < limit)
        blocks = Path(folder, "m.out").read_text().split("\n\n")
    listed = [block.partition(":\n")[2] for block in blocks if "Hilbert basis elements" in block.partition(":\n")[0]]
    return Run(seconds, megabytes, np.array(" ".join(listed).split(), np.int64).reshape(-1, matrix.shape[1]))


def as_set(vectors):
    signs = np.sign(vectors[np.arange(len(vectors)), (vectors != 0).argmax(axis=1)])
    return set(map(bytes, vectors * signs[:, None]))


def compare(kind, cases, limit, rng):
    names = ["4ti2", "Normaliz"][: 1 + (kind == "hilbert")]
    print(
        f"\n| {kind.title()} basis of | Symmetric | Size | Ours | {' | '.join(f'{name} | Ratio' for name in names)} |"
    )
    print("|---" * (4 + 2 * len(names)) + "|")
    ratios = []
    for name, is_symmetric, matrix in cases:
        matrix = rng.permutation(matrix, axis=1)
        ours, peers = native(kind, matrix), [fourti2(kind, matrix, limit)]
        if kind == "hilbert":
            dual = normaliz(matrix, "-d", limit)
            default = normaliz(matrix, "-N", dual.seconds)
            peers.append(default if default.moves is not None and default.seconds < dual.seconds else dual)
        for run in peers:
            assert not run.failed, f"a peer failed on {name}"
            assert run.moves is None or as_set(run.moves) == as_set(ours.moves.toarray()), (
                f"the answers differ on {name}"
            )
        ratios.append([run.seconds / ours.seconds for run in peers])
        cells = [f"{run} | {'>' * (run.moves is None)}{run.seconds / ours.seconds:.1f}" for run in peers]
        row = [name, "yes" if is_symmetric else "no", f"{ours.moves.shape[0]:,}", ours, *cells]
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    means = (f"| {geometric_mean(each):.1f}" for each in zip(*ratios, strict=True))
    print(f"| Geometric mean | | | | {' | '.join(means)} |")


def large(kinds, rng):
    cases = [
        ("graver", "3x3x5 tables", matrices.three_way(3, 3, 5), 263_610),
        ("hilbert", "6x6 magic squares", magic(6), 522_347),
        ("graver", "3x4x4 tables", matrices.three_way(3, 4, 4), 4_617_444),
    ]
    print("| Basis | Of | Size | Ours |\n|---|---|---|---|")
    for kind, name, matrix, size in cases:
        if kind in kinds:
            run = native(kind, rng.permutation(matrix, axis=1))
            print(f"| {kind.title()} | {name} | {run.moves.shape[0]:,} | {run} |", flush=True)
            assert run.moves.shape[0] == size, f"the published size is {size:,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=BASES)
    parser.add_argument("--limit", type=float, default=12, help="stop a peer after so many seconds")
    parser.add_argument("--large", action="store_true", help="run only the cases that are out of the peers' reach")
    options = parser.parse_args()
    kinds = [options.only] if options.only else list(BASES)
    if options.large:
        return large(kinds, np.random.default_rng(options.seed))
    for kind in kinds:
        rng = np.random.default_rng(options.seed)
        compare(kind, {"graver": graver_cases, "hilbert": hilbert_cases}[kind](rng), options.limit, rng)


if __name__ == "__main__":
    main()
