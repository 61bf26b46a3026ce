"""The native engine beside 4ti2 1.6.15 and Normaliz 3.11, on bare matrices.

./run python -m benchmarks.engine [--seed 2] [--only TEXT]

The first run installs both peers from conda-forge into .tools/peers, or TORICPERM_PEERS names their environment.
"""

import argparse
import sys
from dataclasses import replace
from itertools import combinations
from statistics import geometric_mean

import numpy as np

from benchmarks import solvers
from benchmarks.matrices import (
    column_orders,
    cycle,
    dense,
    knapsack,
    log_linear,
    random_graph,
    ranking,
    three_way,
    with_zeros,
)

LONGEST = 60

GROUPS = {
    "symmetric": {
        "inversion 5": lambda rng: ranking("inversion", 5),
        "L 6": lambda rng: ranking("L", 6),
        "3x4x4 tables": lambda rng: three_way(3, 4, 4),
        "3x3x6 tables": lambda rng: three_way(3, 3, 6),
        "2x5x6 tables": lambda rng: three_way(2, 5, 6),
        "5x6x7 independence": lambda rng: log_linear((5, 6, 7), [(0,), (1,), (2,)]),
        "binary 7-cycle": lambda rng: cycle(*[2] * 7),
        "3x3x3x2 4-cycle": lambda rng: cycle(3, 3, 3, 2),
        "binary K5": lambda rng: log_linear((2,) * 5, list(combinations(range(5), 2))),
    },
    "no symmetry": {
        "3x5x5 tables, 16 zeros": lambda rng: with_zeros(three_way(3, 5, 5), 16, rng),
        "12x12 tables, 40 zeros": lambda rng: with_zeros(log_linear((12, 12), [(0,), (1,)]), 40, rng),
        "inversion 5, 72 zeros": lambda rng: with_zeros(ranking("inversion", 5), 72, rng),
        "birkhoff 5, 82 zeros": lambda rng: with_zeros(ranking("birkhoff", 5), 82, rng),
        "graph, 22 vertices, 55 edges": lambda rng: random_graph(22, 55, rng),
        "graph, 18 vertices, 65 edges": lambda rng: random_graph(18, 65, rng),
        "dense 3x14 up to 60": lambda rng: dense(3, 14, 60, rng),
        "dense 4x16 up to 10": lambda rng: dense(4, 16, 10, rng),
        "knapsack of 10 up to 10^9": lambda rng: knapsack(10, 10**9, rng),
        "knapsack of 30 up to 10^5": lambda rng: knapsack(30, 10**5, rng),
    },
}


def race(name, matrix):
    """Print one row, and return the ratios of the library and of the command, if a peer finished in time."""
    orders = column_orders(matrix, np.random.default_rng(0))
    runs = [solvers.native(each) for each in orders]
    ours = replace(max(runs, key=lambda run: run.seconds), moves=runs[0].moves)
    command = solvers.command_line(matrix, LONGEST)
    fourti2 = solvers.fourti2(matrix, LONGEST)
    # Normaliz is stopped once it cannot be the faster peer.
    peers = [fourti2, solvers.normaliz(matrix, LONGEST if fourti2.failed else fourti2.seconds)]
    finished = [peer for peer in peers if peer.moves is not None]
    if not all(solvers.same_basis(matrix, ours.moves, other.moves) for other in [command, *finished]):
        sys.exit(f"{name}: THE BASES DIFFER")
    best = min((peer.seconds for peer in peers if not peer.failed), default=0)
    ratios = best / ours.seconds, best / command.seconds
    cells = [name, f"{ours.moves.shape[0]:,}", ours, f"{command.seconds:.2f} s", *peers]
    cells += [f"{'' if finished else '>'}{ratio:.1f}x" for ratio in ratios]
    print(f"| {' | '.join(map(str, cells))}{'' if finished else ' (not counted)'} |", flush=True)
    return ratios if finished else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2, help="draws the matrices without symmetry")
    parser.add_argument("--only", default="", help="run the cases whose group or name holds this text")
    options = parser.parse_args()
    solvers.warm_up()
    for group, cases in GROUPS.items():
        cases = {name: make for name, make in cases.items() if options.only in f"{group} {name}"}
        if not cases:
            continue
        print(f"\n| {group} | Moves | Library | Command | 4ti2 | Normaliz | Ratio | Command's |\n{'|---' * 8}|")
        ratios = [race(name, make(np.random.default_rng(options.seed))) for name, make in cases.items()]
        for way, each in zip(("library", "command"), zip(*filter(None, ratios), strict=True), strict=False):
            print(f"\n{way}, {len(each)} cases: geometric mean {geometric_mean(each):.1f}x, least {min(each):.1f}x")


if __name__ == "__main__":
    main()
