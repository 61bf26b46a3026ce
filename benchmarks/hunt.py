"""A seeded search for matrices on which the engine, at its worst order of the columns, loses to 4ti2.

./run python -m benchmarks.hunt [--seed 0] [--draws 4] [--only TEXT]

4ti2 gets each matrix as it was drawn. A matrix that takes it more than 10 s is passed over.
"""

import argparse
import time
from contextlib import suppress
from statistics import geometric_mean

import numpy as np

import toricperm as tp
from benchmarks import matrices as m
from benchmarks import solvers

LONGEST = 10


def size(rng, least, most):
    return int(rng.integers(least, most + 1))


def entries(rng, least, most, rows, columns):
    return m.without_repeats(rng.integers(least, most + 1, (size(rng, *rows), size(rng, *columns))))


def beside(block, least, most, columns, rng):
    """Add random columns, in which an entry below 0 becomes 0."""
    return m.without_repeats(np.hstack([block, entries(rng, least, most, [len(block)] * 2, columns).clip(0)]))


def spread(rng, decades, rows, columns):
    """Columns whose lengths differ by powers of ten."""
    shape = size(rng, *rows), size(rng, *columns)
    return np.ceil(rng.random(shape) * 10 ** rng.uniform(0.5, decades, shape[1])).astype(int)


def with_repeats(matrix, rng):
    """Add five of the columns again, and one of zeros."""
    return np.hstack([matrix, rng.choice(matrix, 5, axis=1), 0 * matrix[:, :1]])


FAMILIES = {
    "short columns, 3 rows": lambda rng: m.short_columns(3, size(rng, 30, 60), rng),
    "short columns, 2 rows": lambda rng: m.short_columns(2, size(rng, 40, 90), rng),
    "short columns, 4 rows": lambda rng: m.short_columns(4, size(rng, 14, 24), rng),
    "columns of all lengths": lambda rng: spread(rng, 2.2, (2, 3), (14, 26)),
    "short columns, 3 rows, wide": lambda rng: m.short_columns(3, size(rng, 70, 140), rng),
    "short columns, no diagonal": lambda rng: beside(entries(rng, 0, 5, (3, 3), (4, 7)), 4, 64, (20, 50), rng),
    "short columns, long ones sparse": lambda rng: beside(np.diag(rng.integers(2, 9, 3)), -30, 60, (25, 60), rng),
    "middling diagonal": lambda rng: beside(np.diag(rng.integers(6, 16, 3)), 1, 120, (10, 22), rng),
    "diagonal of 2 and 3, 6 rows": lambda rng: beside(np.diag(rng.integers(2, 4, 6)), -3, 9, (10, 24), rng),
    "unit columns beside long ones": lambda rng: beside(np.eye(4, dtype=int), 0, 99, (20, 60), rng),
    "Lawrence lifting of a row": lambda rng: m.lawrence(entries(rng, 1, 30, (1, 1), (8, 12))),
    "Lawrence lifting, 2 or 3 rows": lambda rng: m.lawrence(entries(rng, 0, 4, (2, 3), (9, 11))),
    "dense, small entries": lambda rng: entries(rng, 0, 3, (4, 6), (16, 22)),
    "dense, 2 rows": lambda rng: entries(rng, 1, 300, (2, 2), (14, 24)),
    "few columns, large entries": lambda rng: entries(rng, 1, 3000, (2, 3), (7, 9)),
    "0 and 1": lambda rng: m.homogeneous(entries(rng, 0, 1, (7, 10), (22, 28))),
    "sparse": lambda rng: m.without_repeats(entries(rng, -12, 3, (8, 12), (24, 32)).clip(0)),
    "both signs, graded": lambda rng: m.homogeneous(entries(rng, -4, 4, (2, 4), (14, 22))),
    "both signs, not graded": lambda rng: entries(rng, -9, 9, (5, 8), (12, 40)),
    "monomial curves": lambda rng: m.homogeneous(np.sort(entries(rng, 0, 2000, (1, 1), (15, 40)))),
    "points in the plane": lambda rng: m.homogeneous(entries(rng, 0, 12, (2, 2), (30, 70))),
    "knapsacks": lambda rng: m.knapsack(size(rng, 8, 40), 10 ** size(rng, 4, 6), rng),
    "knapsacks of all lengths": lambda rng: spread(rng, 7, (1, 1), (20, 120)) + size(rng, 20, 3000),
    "graphs": lambda rng: m.random_graph(vertices := size(rng, 12, 24), vertices + size(rng, 24, 34), rng),
    "tables with zeros": lambda rng: m.with_zeros(m.three_way(3, 4, size(rng, 4, 5)), size(rng, 2, 6), rng),
    "columns of very different lengths": lambda rng: spread(rng, 3, (2, 3), (12, 26)),
    "columns of all lengths, 4 rows": lambda rng: spread(rng, 1.8, (4, 4), (12, 20)),
    "columns of all lengths, wide": lambda rng: spread(rng, 2, (2, 3), (40, 120)),
    "few columns, lengths up to 10^5": lambda rng: spread(rng, 5, (1, 2), (6, 14)),
    "knapsacks of nearly equal entries": lambda rng: size(rng, 20, 3000) + 7 * entries(rng, 0, 200, (1, 1), (8, 60)),
    "short columns, with repeats": lambda rng: with_repeats(m.short_columns(3, size(rng, 30, 60), rng), rng),
    "all lengths, with repeats": lambda rng: with_repeats(spread(rng, 2.5, (1, 3), (12, 26)), rng),
}


def seconds(matrix):
    started = time.perf_counter()
    with suppress(tp.Stopped):
        tp.markov_basis(matrix, "native", timeout=LONGEST, progress=False)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--draws", type=int, default=4)
    parser.add_argument("--only", default="", help="run the families whose name holds this text")
    options = parser.parse_args()
    solvers.warm_up()
    print("| Family | Matrices | Geometric mean | Least | 4ti2's seconds there |\n|---|---|---|---|---|")
    for number, (name, draw) in enumerate(FAMILIES.items()):
        found = []
        for rng in np.random.default_rng([options.seed, number]).spawn(options.draws * (options.only in name)):
            if (peer := solvers.fourti2(matrix := draw(rng), LONGEST)).moves is None:
                continue
            worst = max(map(seconds, m.column_orders(matrix, rng)))
            found.append((peer.seconds / worst, peer.seconds))
        if found:
            mean, (least, there) = geometric_mean(ratio for ratio, _ in found), min(found)
            print(f"| {name} | {len(found)} | {mean:.3g}x | {least:.3g}x | {there:.2f} |", flush=True)


if __name__ == "__main__":
    main()
