"""Bases of which we know no earlier computation, each taken as far as it goes.

./run python -m benchmarks.records NAME [--timeout SECONDS] [--folder build/records]

A stopped run keeps a checkpoint in the folder, and the same command goes on from it. A finished basis is saved there,
and the command then confirms it by a second run along another chain of faces.
"""

import argparse
import resource
import time
from itertools import combinations
from pathlib import Path

import toricperm as tp
from benchmarks.matrices import log_linear, ranking, three_way

MATRICES = {
    "4x4x4": lambda: three_way(4, 4, 4),
    "3x5x5": lambda: three_way(3, 5, 5),
    "4x4x5": lambda: three_way(4, 4, 5),
    "K6": lambda: log_linear((2,) * 6, list(combinations(range(6), 2))),
    "S-5": lambda: ranking("S", 5),
    "inversion-6": lambda: ranking("inversion", 6),
}


def measured(name, job):
    """Run a job that takes a function for its progress, and print what it took and how far it got."""
    started, cpu, lines = time.perf_counter(), time.process_time(), []
    try:
        result = job(lines.append)
    except tp.Stopped as stop:
        result = None
        print(f"{stop}, at {lines[-1]}")
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{name}: {seconds:.0f} s, {cpu:.0f} s of CPU, {megabytes:,.0f} MB at most so far", flush=True)
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=MATRICES)
    parser.add_argument("--timeout", type=float)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--folder", type=Path, default=Path("build/records"))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    matrix, saved = MATRICES[options.name](), options.folder / f"{options.name}.tpz"
    limits = {"timeout": options.timeout, "threads": options.threads}
    if saved.exists():
        print(measured("second run", lambda show: tp.verify(matrix, saved, "native", progress=show, **limits)))
        return
    limits["checkpoint"] = saved.with_suffix(".checkpoint")
    if basis := measured("first run", lambda show: tp.markov_basis(matrix, "native", progress=show, **limits)):
        basis.save(saved)
        print(basis.degrees, basis.grounds, basis.classes(), sep="\n")


if __name__ == "__main__":
    main()
