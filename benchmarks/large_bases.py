"""Bases that 4ti2 does not finish, a run in slices, the gain from a second thread, and bases up to a degree.

./run python -m benchmarks.large_bases [race] [slices] [threads] [degrees]

All parts take about 12 minutes. On bi-L 5, 4ti2 is stopped once it has had ten times as long.
"""

import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

import toricperm as tp
from benchmarks import solvers
from benchmarks.matrices import column_orders, cycle, ranking, three_way
from toricperm.algebra.bases.checkpoint_file import CheckpointFile


def race():
    cases = {f"{name} 5": ranking(name, 5) for name in ("birkhoff", "bi-L", "bi-S")} | {"4x4x4": three_way(4, 4, 4)}
    for name, matrix in cases.items():
        runs = [solvers.native(each) for each in column_orders(matrix, np.random.default_rng(0))]
        moves, worst = runs[0].moves, max(runs, key=lambda run: run.seconds)
        print(f"{name}: {moves.shape[0]:,} moves {solvers.degrees(moves)}; worst order {worst}", flush=True)
        if name != "bi-L 5":
            continue
        theirs = solvers.fourti2(matrix, 10 * worst.seconds)
        if theirs.moves is not None and not solvers.same_basis(matrix, moves, theirs.moves):
            sys.exit(f"{name}: THE BASES DIFFER")
        print(f"  4ti2 {theirs}", flush=True)


def slices():
    """Time 3x5x5 tables in one run, with what its checkpoints take of that, and then in four runs of the command."""
    matrix, keep, writes = three_way(3, 5, 5), CheckpointFile.keep, []

    def timed(checkpoint):
        started = time.perf_counter()
        keep(checkpoint)
        writes.append(time.perf_counter() - started)

    with tempfile.TemporaryDirectory() as folder, patch.object(CheckpointFile, "keep", timed):
        started = time.perf_counter()
        saved = tp.markov_basis(matrix, checkpoint=Path(folder, "work"), progress=False).save(Path(folder, "m.mar"))
        whole, expected = time.perf_counter() - started, saved.read_bytes()
    print(f"one run: {whole:.0f} s, {sum(writes) / whole:.1%} of it in {len(writes)} checkpoints", flush=True)
    seconds, found = solvers.in_slices(matrix, [(whole / 4, is_killed) for is_killed in (False, True, False)])
    if found != expected:
        sys.exit("THE BASES DIFFER")
    print(f"slices of {np.round(seconds)} s, the second killed: {sum(seconds) / whole:.2f}x, same file")


def threads():
    cases = {
        "birkhoff 5": ranking("birkhoff", 5),
        "2x6x6 tables": three_way(2, 6, 6),
        "3x3x3x3 4-cycle": cycle(3, 3, 3, 3),
    }
    for name, matrix in cases.items():
        one, two = (solvers.native(matrix, threads=count) for count in (1, 2))
        if one.moves.shape != two.moves.shape or (one.moves != two.moves).nnz:
            sys.exit(f"{name}: THE BASES DIFFER")
        print(f"{name}: one thread {one}; two {two}; {one.seconds / two.seconds:.2f}x, same basis", flush=True)


def degrees():
    for name, n, degree in ("bi-L", 6, 3), ("inversion", 6, 3), ("birkhoff", 6, 3), ("S", 5, 5):
        ours = solvers.native(ranking(name, n), max_degree=degree)
        print(f"{name} {n} to degree {degree}: {solvers.degrees(ours.moves)}; {ours}", flush=True)


if __name__ == "__main__":
    solvers.warm_up()
    for part in race, slices, threads, degrees:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
