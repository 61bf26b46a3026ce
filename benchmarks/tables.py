"""Fisher's exact test on simulated two-way tables, beside R's fisher.test and fisher-rxc, and three other figures.

    ./run --group benchmarks python -m benchmarks.tables [--seed S] [--scale X]

Each table grows, case by case from one seeded stream, until the faster peer needs a stated time. Our own time has no
say in that. All three run on one thread, each in a new process, and the CPU time of the test alone is taken. Ours
includes reading the table and fitting it. The peers get a workspace of 2e8, which is 800 MB.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from math import inf
from statistics import geometric_mean

import numpy as np

import toricperm as tp

# The rows and columns, the cases to start from, and the least seconds of the faster peer.
SHAPES = [
    (2, 15, 120, 0.5),
    (2, 15, 160, 3),
    (2, 12, 200, 0.5),
    (2, 8, 600, 0.5),
    (3, 4, 400, 0.5),
    (3, 5, 150, 2),
    (3, 8, 55, 0.5),
    (4, 4, 110, 0.5),
    (4, 5, 70, 2),
    (4, 6, 45, 0.5),
    (5, 5, 45, 0.5),
    (5, 5, 55, 3),
]
GROWTH, MOST_SECONDS = 1.12, 60
# R's own time passes that of fisher-rxc by little, so it is stopped at this multiple, when it cannot be the faster.
PATIENCE = 2
# The peers merge probabilities that differ by less than about 3e-7, which moves their p-values a little.
AGREEMENT = 1e-4

OURS = """
import json, resource, sys, time
import toricperm as tp
tp.analyse_table([[9, 4, 7, 5], [3, 8, 6, 9], [7, 7, 2, 8], [5, 6, 9, 4]], threads=1)
table, start = json.loads(sys.argv[1]), time.process_time()
test = tp.analyse_table(table, threads=1).test
assert test.method == "network", test.method
print(test.p_value, time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
"""
FISHER_RXC = """
import json, sys, time
import fisher
table, start = json.loads(sys.argv[1]), time.process_time()
print(fisher.exact(table, 200_000_000), time.process_time() - start)
"""
R = """
table <- matrix(c({cells}), {rows}, byrow = TRUE)
spent <- system.time(p <- fisher.test(table{workspace})$p.value)
cat(sprintf("%.17g", p), spent[[1]] + spent[[2]], "\\n")
"""


def run(command: list[str], seconds: float) -> list[float]:
    """Return the p-value and the time that a program prints. The time is infinite if it fails or is stopped."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds + 2, env=environment)
    except subprocess.TimeoutExpired:
        return [np.nan, inf]
    figures = [] if done.returncode else list(map(float, done.stdout.strip().splitlines()[-1].split()))
    return figures if figures and figures[0] >= 0 else [np.nan, inf]


def in_python(script: str, table: np.ndarray) -> list[float]:
    return run([sys.executable, "-c", script, json.dumps(table.tolist())], MOST_SECONDS)


def in_r(table: np.ndarray, workspace: str, seconds: float) -> list[float]:
    script = R.format(cells=",".join(map(str, table.ravel())), rows=len(table), workspace=workspace)
    return run(["Rscript", "-e", script.strip().replace("\n", "; ")], seconds)


def hard_table(rows: int, columns: int, cases: float, least: float, rng: np.random.Generator):
    """Return a table with unequal margins and a slight association, and what the two peers make of it."""
    chances = np.outer(rng.dirichlet([10] * rows), rng.dirichlet([10] * columns)) * rng.gamma(60, size=(rows, columns))
    stream = rng.choice(chances.size, 100 * int(cases), p=chances.ravel() / chances.sum())
    while cases < len(stream):
        table = np.bincount(stream[: int(cases)], minlength=chances.size).reshape(rows, columns)
        rxc = in_python(FISHER_RXC, table)
        if rxc[1] >= least:
            r = in_r(table, ", workspace = 2e8", min(PATIENCE * rxc[1], MOST_SECONDS))
            if r[1] >= least:
                return table, r, rxc
        cases *= GROWTH if rxc[1] > least / 8 else GROWTH**2
    raise RuntimeError("the peers never needed so long")


def seconds(figures: list[float]) -> str:
    return f"{figures[1]:.3g}" if figures[1] < inf else "stopped or failed"


def against_peers(seed: int, scale: float) -> None:
    print("| Table | Cases | p-value | R, default workspace | R, s | fisher-rxc, s | toricperm, s | Ratio | Our MB |")
    print("|---|--:|--:|---|--:|--:|--:|--:|--:|")
    ratios = []
    for (rows, columns, cases, least), rng in zip(SHAPES, np.random.default_rng(seed).spawn(len(SHAPES)), strict=True):
        table, r, rxc = hard_table(rows, columns, cases, least * scale, rng)
        ours, faster = in_python(OURS, table), min(r[1], rxc[1])
        if ours[1] == inf or any(abs(peer[0] / ours[0] - 1) > AGREEMENT for peer in (r, rxc)):
            raise AssertionError(f"on {table.tolist()}, we have {ours[0]}, R {r[0]} and fisher-rxc {rxc[0]}")
        ratios += [faster / ours[1]] * (faster < inf)
        default = "fails" if in_r(table, "", MOST_SECONDS)[1] == inf else "answers"
        figures = [seconds(r), seconds(rxc), seconds(ours), f"{faster / ours[1]:.0f}" if faster < inf else "-"]
        cells = [f"{rows} x {columns}", f"{table.sum():,}", f"{ours[0]:.6g}", default, *figures, f"{ours[2]:.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nOn {len(ratios)} tables, the geometric mean is {geometric_mean(ratios):.0f}x the faster peer, ", end="")
    print(f"and the least ratio {min(ratios):.1f}x.")


def other_figures(seed: int) -> None:
    table, margins = np.random.default_rng(seed).poisson(5, (3, 3, 3)), [220, 215, 93, 64, 108, 286, 71, 127]
    jobs = {
        "Count the hair and eye colour tables": lambda: tp.fibre(tp.table_model((4, 4)), statistic=margins).count(
            "native"
        ),
        "Test independence in a 3 x 3 x 3 table": lambda: tp.analyse_table(table, rng=seed, threads=1),
        "The same, against all two-way interactions": lambda: tp.analyse_table(
            table, against=".^2", rng=seed, threads=1
        ),
    }
    print("\n| Job | s |\n|---|--:|")
    for name, job in jobs.items():
        job()
        start = time.process_time()
        job()
        print(f"| {name} | {time.process_time() - start:.3g} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1, help="multiply the time that the peers must need")
    arguments = parser.parse_args()
    against_peers(arguments.seed, arguments.scale)
    other_figures(arguments.seed)
