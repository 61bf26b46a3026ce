"""Small inputs: the native engine in a warm process against one call of 4ti2, and the cost of starting.

./run python -m benchmarks.small_inputs [FOLDER_OF_MAT_FILES]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import toricperm as tp
from benchmarks import matrices, solvers
from toricperm.models.rankings.registry import toric_names

COMMAND = [Path(sys.executable).with_name("toricperm"), "basis", "bi-L", "4"]
BASELINE = [sys.executable, "-c", "import numba, numpy, scipy.sparse"]


def seconds(job, *arguments, **options):
    started = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - started


def start_up():
    def run(command, **variables):
        return seconds(subprocess.run, command, check=True, capture_output=True, env=os.environ | variables)

    with tempfile.TemporaryDirectory() as empty:
        print(f"first run, compiling: {run(COMMAND, NUMBA_CACHE_DIR=empty):.1f} s")
    pairs = [(run(COMMAND), run(BASELINE)) for _ in range(7)]
    ours, baseline = map(median, zip(*pairs, strict=True))
    print(f"toricperm basis bi-L 4: {ours:.2f} s; importing numba, numpy and scipy.sparse: {baseline:.2f} s")


def main():
    cases = {f"{name} {n}": matrices.ranking(name, n) for n in (3, 4) for name in toric_names()}
    for folder in sys.argv[1:]:
        cases |= {path.stem: tp.read_matrix(path) for path in sorted(Path(folder).glob("*.mat"))}
    solvers.warm_up()
    ratios = []
    for name, matrix in cases.items():
        ours = median(seconds(tp.markov_basis, matrix, "native") for _ in range(7))
        # Only the program's own run is counted, without writing its input or reading its output.
        theirs = median(solvers.fourti2(matrix, 60).seconds for _ in range(5))
        ratios.append(theirs / ours)
        print(f"{name:12} native {1000 * ours:6.1f} ms   4ti2 {1000 * theirs:6.1f} ms   {ratios[-1]:5.1f}x")
    print(f"ratio: least {min(ratios):.1f}x, median {median(ratios):.1f}x", flush=True)
    start_up()


if __name__ == "__main__":
    main()
