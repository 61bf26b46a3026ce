"""The bases in closed form, beside 4ti2 1.6.15 on a smaller model.

./run --group benchmarks python -m benchmarks.closed_form
"""

import subprocess
import sys
import time

import toricperm as tp
from benchmarks import solvers

CASES = [("L", 6, None), ("L", 7, None), ("S", 5, None), ("S", 6, 3)]


def timed(job):
    started = time.perf_counter()
    return job(), time.perf_counter() - started


def main():
    peer = solvers.fourti2(tp.model("L", 6).matrix.toarray(), limit=600)
    if peer.moves is None:
        sys.exit("4ti2 did not finish L 6 in ten minutes")
    print(f"4ti2, L 6: {len(peer.moves):,} moves in {peer.seconds:.2f} s")
    for name, n, degree in CASES:
        basis, seconds = timed(lambda: tp.model(name, n).markov_basis(max_degree=degree))  # noqa: B023
        arguments = ["basis", name, str(n), *(["--max-degree", str(degree)] if degree else [])]
        program = [sys.executable, "-c", "from toricperm.cli.app import main; main()", *arguments]
        _, whole = timed(lambda: subprocess.run(program, check=True, capture_output=True))  # noqa: B023
        print(
            f"toricperm {' '.join(arguments)}: {len(basis):,} moves {basis.degrees}\n"
            f"  library {seconds:.2f} s, command {whole:.2f} s; 4ti2 on L 6 takes "
            f"{peer.seconds / seconds:.0f} and {peer.seconds / whole:.0f} times as long"
        )
    if not tp.verify(tp.model("L", 6), peer.moves):
        sys.exit("4ti2 and the closed form disagree on L 6")


if __name__ == "__main__":
    main()
