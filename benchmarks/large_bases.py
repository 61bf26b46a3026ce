"""Bases that 4ti2 does not finish, the gain from a second thread, and bases up to a degree.

./run python -m benchmarks.large_bases [race] [threads] [degrees]

All three parts take about 20 minutes, most of it 4ti2's, which is stopped once it has had ten times as long.
"""

import sys

from benchmarks import solvers
from benchmarks.matrices import cycle, ranking, three_way


def race():
    for name in "birkhoff", "bi-L", "bi-S":
        matrix = ranking(name, 5)
        ours = solvers.native(matrix)
        print(f"{name} 5: {ours.moves.shape[0]:,} moves {solvers.degrees(ours.moves)}; native {ours}", flush=True)
        theirs = solvers.fourti2(matrix, 10 * ours.seconds)
        if theirs.moves is not None and not solvers.same_basis(matrix, ours.moves, theirs.moves):
            sys.exit(f"{name} 5: THE BASES DIFFER")
        print(f"  4ti2 {theirs}", flush=True)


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
    for part in race, threads, degrees:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
