"""The size and power of the check of a conjunctive network, and the coverage of its standard errors.

./run --group benchmarks python -m benchmarks.cbn_calibration [CASE ...] [--runs 500] [--first 0]

Each run simulates a new network and new genotypes, and learns the poset and the error model as a user would.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import toricperm as tp
from benchmarks.cbn import panel, simulated

LEVEL = 0.05


def with_gaps(seed):
    poset, table = simulated(8, 1000, 0.25, seed)
    return poset, table.mask(np.random.default_rng(seed).random(table.shape) < 0.1)


def exclusive(make, seed):
    """Add two events, each in a fifth of the samples and never in the same one, and then misread at 2%."""
    poset, table = make(seed)
    rng = np.random.default_rng([seed, 1])
    kind, misread = rng.integers(5, size=len(table)), rng.random((2, len(table))) < 0.02
    return poset, table.assign(x=(kind == 0) ^ misread[0], y=(kind == 1) ^ misread[1])


TRUE = {
    "8": partial(simulated, 8, 1000, 0.25),
    "8-gaps": with_gaps,
    "8-separate": partial(panel, 8, 6, 1000, false_positive_rate=0.01, false_negative_rate=0.12),
    "20": partial(panel, 20, 15, 500),
}
FALSE = {f"{name}-exclusive": partial(exclusive, TRUE[name]) for name in ("8", "20")}


def run(case, seed):
    """Return whether the fit is rejected, its share of lone genotypes, and whether the planted pair is its worst."""
    fit = tp.learn_cbn((TRUE | FALSE)[case](seed)[1], folds=0, rng=seed, threads=1, progress=False)
    lone = (fit.genotypes.counts == 1).sum() / len(fit.genotypes)
    return fit.fit_p_value <= LEVEL, lone, set(fit.worst_pairs[0][:2]) == {"x", "y"}


def covered(seed):
    """Return the share of the true theta within 1.96 standard errors, for a given poset."""
    poset, theta = simulated(8, 1, 0.25, seed)[0], np.random.default_rng(seed).uniform(0.5, 0.9, 8)
    table = tp.ConjunctiveNetwork(poset).simulate(theta, 1000, error_rate=0.05, rng=seed + 1)
    fit = tp.learn_cbn(table, poset, check=0, folds=0, progress=False)
    return np.mean(abs(fit.theta - theta) <= 1.96 * np.array(list(fit.standard_errors.values())))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cases = [*TRUE, *FALSE, "coverage"]
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first run")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(cases):
        parser.error(f"there is no case {unknown.pop()}")
    seeds, missed = range(options.first, options.first + options.runs), []
    with ProcessPoolExecutor() as pool:
        for case in options.cases or cases:
            if case == "coverage":
                print(f"95% intervals hold the true theta in {np.mean(list(pool.map(covered, seeds))):.1%} of cases")
                continue
            rejected, lone, named = np.mean(list(pool.map(partial(run, case), seeds)), axis=0)
            planted = f", the pair named first in {named:.1%}" * (case in FALSE)
            print(
                f"{case:13} rejected in {rejected:.1%} of {len(seeds)}, {lone:.0%} of samples alone{planted}",
                flush=True,
            )
            missed += [case] * (not (rejected > 0.9 if case in FALSE else 0.03 <= rejected <= 0.07))
    sys.exit(f"Target missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
