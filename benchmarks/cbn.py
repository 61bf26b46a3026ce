"""Learning conjunctive Bayesian networks: recovery on simulated data, the public sets, size, and gene panels.

./run --group benchmarks python -m benchmarks.cbn [PART ...] [--data FOLDER]

FOLDER holds ct-cbn's example sets (hiv, prostate, RCC, BC, CRC), which are not part of the project.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd

import toricperm as tp

ERROR_RATE = 0.05
RUNS = 20
PUBLIC_SETS = ("hiv", "prostate", "RCC", "BC", "CRC")


def simulated(events, size, density, seed):
    """Return a random poset, closed and relabelled, and genotypes from it with errors."""
    rng = np.random.default_rng(seed)
    label = (rng.permutation(events) + 1).tolist()
    pairs = [(label[i], label[j]) for i, j in combinations(range(events), 2) if rng.random() < density]
    poset = tp.Poset(pairs, range(1, events + 1))
    theta = rng.uniform(0.5, 0.9, events)
    return poset, tp.ConjunctiveNetwork(poset).simulate(theta, size, error_rate=ERROR_RATE, rng=rng)


def panel(events, covers, size, seed, theta=(0.5, 0.9), rarest=0.1, **rates):
    """Return a poset and genotypes. Random relations are added while each event keeps the chance `rarest`."""
    rng = np.random.default_rng(seed)
    names, chances = [f"g{label}" for label in rng.permutation(events)], rng.uniform(*theta, events)
    needs = np.eye(events, dtype=bool)
    for _ in range(50 * covers):
        lower, upper = np.sort(rng.choice(events, 2, replace=False))
        wider = needs | np.outer(needs[:, upper], needs[lower])
        if (wider @ np.log(chances)).min() >= np.log(rarest):
            needs = wider
            strict = (needs ^ np.eye(events, dtype=bool)).astype(float)
            if (strict > strict @ strict).sum() >= covers:
                break
    poset = tp.Poset([(names[a], names[b]) for b, a in np.argwhere(needs) if a != b], sorted(names))
    parameters = dict(zip(names, chances, strict=True))
    return poset, tp.ConjunctiveNetwork(poset).simulate(parameters, size, rng=rng, **rates or {"error_rate": 0.02})


def sparse_panel(events, size, seed):
    """Like a tumour panel: most events are rare, and far more are missed than are called falsely."""
    rates = {"false_positive_rate": 0.003, "false_negative_rate": 0.1}
    return panel(events, events // 2, size, seed, (0.03, 0.35), 0.015, **rates)


def burdened_panel(events, size, seed):
    """Return genotypes that no network fits: tumours differ in their burden, and two genes exclude each other."""
    rng = np.random.default_rng(seed)
    hazards = np.exp(rng.uniform(np.log(0.01), np.log(0.12), events))
    hazards[:4] = 0.7, 0.6, 0.4, 0.2
    burden = np.where(rng.random(size) < 0.1, 6, rng.gamma(4, 0.2, size))
    mutated = rng.random((size, events)) < 1 - np.exp(-burden[:, None] * hazards)
    mutated[:, 3] &= ~mutated[:, 2]
    return pd.DataFrame(mutated.astype(int)).add_prefix("g")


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


def command_on(table):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "simulated.csv"), index=False)
        return command(path)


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
    spurious = sum(
        bool(tp.learn_cbn(simulated(8, 1000, 0, seed)[1], check=0, folds=0).relations) for seed in range(RUNS)
    )
    print(f"  independent events: a relation in {spurious} of {RUNS} runs")
    return np.median(found) >= 0.9 and np.median(false) <= 0.1 and not spurious


def real(options):
    if options.data is None:
        print("The public sets were not run; give --data.")
        return True
    print("set       rates     covers  false +  false -   penalised     shipped  fit p  held out  independent  seconds")
    met = True
    for stem, rates in product(PUBLIC_SETS, ("common", "auto")):
        path = options.data / f"{stem}.pat"
        fit, seconds, _ = command(path, "--error-model", rates)
        given = command(path, "--error-model", rates, "--poset", path.with_suffix(".poset"), "--check", 0, "--folds", 0)
        ours, shipped = fit["penalised_log_likelihood"], given[0]["penalised_log_likelihood"]
        print(
            f"{stem:9} {fit['error_model']:9} {len(fit['relations']):6} {fit['false_positive_rate']:8.3f} "
            f"{fit['false_negative_rate']:8.3f} {ours:11.2f} {shipped:11.2f} {fit['fit_p_value']:6.3f} "
            f"{fit['held_out_log_likelihood']:9.3f} {fit['independent_log_likelihood']:12.3f} {seconds:8.1f}"
        )
        met &= ours >= shipped and seconds < 60
    return met


def size(options):
    met = True
    for density in 0.25, 0.1, 0:
        poset, table = simulated(15, 10_000, density, 0)
        fit, seconds, megabytes = command_on(table.add_prefix("e"))
        learnt = tp.Poset([(int(a[1:]), int(b[1:])) for a, b in fit["relations"]])
        found, false = accuracy(set(poset.relations), set(learnt.relations))
        print(
            f"15 events, 10,000 simulated genotypes, {poset.count_ideals():,} ideals: {seconds:.1f} s, "
            f"{megabytes:.0f} MB, "
            f"{len(poset.relations)} relations, {found:.0%} recovered, {false:.0%} false"
        )
        met &= megabytes < 2000 and seconds <= 3
    return met


def panels(make, most_seconds, options):
    met = True
    for seed in options.seeds:
        poset, table = make(seed)
        fit, seconds, megabytes = command_on(table)
        found, false = accuracy(set(poset.covers), set(map(tuple, fit["relations"])))
        print(
            f"{len(poset)} events, {len(table):,} simulated genotypes, {len(poset.covers)} covers: {seconds:.1f} s, "
            f"{megabytes:.0f} MB, {found:.0%} found, {false:.0%} false, {fit['error_model']} rates, "
            f"fit p {fit['fit_p_value']:.2f}"
        )
        met &= most_seconds is None or (found >= 0.9 and false < 0.05 and seconds < most_seconds and megabytes < 2000)
    return met


def panel60(options):
    return panels(partial(panel, 60, 50, 3000), 120, options)


def panel100(options):
    return panels(partial(panel, 100, 85, 3000), 600, options)


def sparse(options):
    return panels(partial(sparse_panel, 65, 3000), None, options)


def misfit(options):
    fit, seconds, megabytes = command_on(burdened_panel(65, 2000, 0))
    print(
        f"65 events, 2,000 simulated genotypes that no network fits: {seconds:.1f} s, {megabytes:.0f} MB, "
        f"{len(fit['relations'])} covers, fit p {fit['fit_p_value']:.3f}"
    )
    return fit["fit_p_value"] <= 0.05


def main():
    parts = {part.__name__: part for part in (recovery, real, size, panel60, panel100, sparse, misfit)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="of the panels")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    tp.learn_cbn(simulated(3, 100, 1, 0)[1])  # Compiles the kernels.
    missed = [name for name in options.parts or parts if not parts[name](options)]
    sys.exit(f"Target missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
