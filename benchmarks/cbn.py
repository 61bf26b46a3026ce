"""Learning conjunctive Bayesian networks: recovery on simulated data, the public sets, and size.

./run --group benchmarks python -m benchmarks.cbn [recovery] [real] [size] [--data FOLDER]

FOLDER holds ct-cbn's example sets (hiv, prostate, RCC, BC, CRC), which are not part of the project.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np

import toricperm as tp

ERROR_RATE = 0.05
RUNS = 20


def simulated(events, size, density, seed):
    """Return a random poset, closed and relabelled, and genotypes from it with errors."""
    rng = np.random.default_rng(seed)
    label = (rng.permutation(events) + 1).tolist()
    pairs = [(label[i], label[j]) for i, j in combinations(range(events), 2) if rng.random() < density]
    poset = tp.Poset(pairs, range(1, events + 1))
    theta = rng.uniform(0.5, 0.9, events)
    return poset, tp.ConjunctiveNetwork(poset).simulate(theta, size, error_rate=ERROR_RATE, rng=rng)


def accuracy(true, found):
    """Return the share of the true relations that were found, and the share of those found that are false."""
    return len(true & found) / len(true) if true else 1.0, len(found - true) / max(len(found), 1)


def command(*arguments):
    """Run `toricperm cbn` in a new process; return its JSON, its seconds and its peak memory in MB."""
    program = [sys.executable, "-c", "from toricperm.cli.app import main; main()", "cbn", "--json"]
    started = time.perf_counter()
    with subprocess.Popen([*program, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return json.loads(output), time.perf_counter() - started, megabytes


def recovery(options):
    runs = []
    for seed in range(RUNS):
        poset, table = simulated(8, 1000, 0.25, seed)
        started = time.perf_counter()
        fit = tp.learn_cbn(table)
        runs.append((*accuracy(set(poset.relations), set(fit.poset.relations)), time.perf_counter() - started))
    found, false, seconds = np.array(runs).T
    print(f"8 events, 1,000 simulated genotypes, {RUNS} runs, median {np.median(seconds):.2f} s")
    print(f"  recovered: median {np.median(found):.0%}, mean {found.mean():.1%}, least {found.min():.0%}")
    print(f"  false:     median {np.median(false):.0%}, mean {false.mean():.1%}, most {false.max():.0%}")
    spurious = sum(bool(tp.learn_cbn(simulated(8, 1000, 0, seed)[1]).relations) for seed in range(RUNS))
    print(f"  independent events: a relation in {spurious} of {RUNS} runs")
    return np.median(found) >= 0.9 and np.median(false) <= 0.1 and not spurious


def real(options):
    if options.data is None:
        print("The public sets were not run; give --data.")
        return True
    print("set       genotypes  events  covers  error   penalised    shipped  seconds")
    met = True
    for stem in "hiv", "prostate", "RCC", "BC", "CRC":
        path = options.data / f"{stem}.pat"
        fit, seconds, _ = command(path)
        ours = fit["penalised_log_likelihood"]
        shipped = command(path, "--poset", path.with_suffix(".poset"))[0]["penalised_log_likelihood"]
        sizes = f"{fit['genotypes']:9} {len(fit['events']):7} {len(fit['relations']):7}"
        print(f"{stem:9} {sizes} {fit['error_rate']:6.3f} {ours:11.2f} {shipped:10.2f} {seconds:8.1f}")
        met &= ours >= shipped and seconds < 60
    return met


def size(options):
    met = True
    for density in 0.25, 0.1, 0:
        poset, table = simulated(15, 10_000, density, 0)
        with tempfile.TemporaryDirectory() as folder:
            table.add_prefix("e").to_csv(path := Path(folder, "simulated.csv"), index=False)
            fit, seconds, megabytes = command(path)
        learnt = tp.Poset([(int(a[1:]), int(b[1:])) for a, b in fit["relations"]])
        found, false = accuracy(set(poset.relations), set(learnt.relations))
        print(
            f"15 events, 10,000 simulated genotypes, {poset.count_ideals():,} ideals: {seconds:.1f} s, "
            f"{megabytes:.0f} MB, "
            f"{len(poset.relations)} relations, {found:.0%} recovered, {false:.0%} false"
        )
        met &= megabytes < 2000
    return met


def main():
    parts = {part.__name__: part for part in (recovery, real, size)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    tp.learn_cbn(simulated(3, 100, 1, 0)[1])  # Compiles the kernels.
    missed = [name for name in options.parts or parts if not parts[name](options)]
    sys.exit(f"Target missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
