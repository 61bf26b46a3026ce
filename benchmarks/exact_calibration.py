"""Size, coverage and power of the tests, on simulated ballots. Nothing here is a timing.

./run --group benchmarks python -m benchmarks.exact_calibration [size] [bootstrap] [power] [--runs K]
"""

import argparse
from contextlib import suppress

import numpy as np
from scipy.stats import binom

import toricperm as tp
from toricperm.estimation.plackett_luce.existence import NoEstimate
from toricperm.inference.exact.result import FailedTest
from toricperm.models.rankings.registry import toric_names

LEVEL = 0.05
# The model, the items, the ballots, the method, and the tables drawn.
CONDITIONAL = [
    ("bi-S", 4, 16, "enumeration", None),
    ("L", 4, 40, "independent-draws", 999),
    ("S", 4, 16, "markov-chain", 999),
    ("birkhoff", 4, 12, "markov-chain", 999),
    ("inversion", 4, 9, "markov-chain", 999),
    ("bi-L", 6, 50, "besag-clifford", 39),
]
# The model, the items, the ballots, whether the order is searched, and whether ballots are cut short.
BOOTSTRAP = [("plackett-luce", 6, 60, False, False), ("mallows", 5, 300, False, True), ("bi-L", 4, 200, True, False)]


def tally(orderings):
    return tp.Ballots.tally([str(item + 1) for item in range(orderings.shape[1])], orderings)


def noisy(centres, spread, rng):
    return tally(np.argsort(centres + spread * rng.normal(size=centres.shape), axis=1))


def true_law(name, n):
    """A member of the model that is not uniform: its fit to many noisy copies of one order."""
    return tp.fit(name, noisy(np.tile(np.arange(n), (20_000, 1)), 0.8 * n, np.random.default_rng(0)))


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def share(count, runs):
    return f"{count} of {runs:,} ({count / runs:.1%})"


def size(runs):
    print("| Method | Model | Ballots | Rejected at 5% | Most that chance allows | Covered | Failures |")
    for case, (name, n, total, method, samples) in enumerate(CONDITIONAL):
        law, rejected, failures, covered = true_law(name, n), 0, 0, []
        for run in range(runs):
            rng = np.random.default_rng([case, run])
            fit = tp.fit(name, law.simulate(total, rng))
            try:
                test = fit.exact_test(method=method, samples=samples, rng=rng, threads=1)
            except FailedTest:
                failures += 1
                continue
            rejected += test.p_value <= LEVEL
            # Where the exact p-value is 1, every table counts, and the error could not fail to cover it.
            if method in ("independent-draws", "markov-chain"):
                exact = fit.exact_test(method="enumeration").p_value
                covered += [abs(test.p_value - exact) <= 1.96 * test.standard_error] * (exact < 1)
        coverage = share(sum(covered), len(covered)) if covered else ""
        limit = int(binom.ppf(0.99, runs, LEVEL))
        print_row(method, f"{name} {n}", total, share(rejected, runs), limit, coverage, failures)


def bootstrap(runs):
    print("| Model | Ballots | Statistic | Rejected at 5% |")
    for case, (name, n, total, search, top_k) in enumerate(BOOTSTRAP):
        law, rejected = true_law(name, n), []
        for run in range(runs):
            rng = np.random.default_rng([case, run, 1])
            orderings = law.estimate.law.sample(total, rng)
            lengths = rng.choice([2, 3, n], total) if top_k else np.full(total, n)
            ballots = tally(np.where(np.arange(n) < lengths[:, None], orderings, -1))
            with suppress(NoEstimate):
                test = tp.fit(name, ballots, search_order=search).exact_test(samples=19, rng=rng, threads=1)
                rejected.append(test.p_value <= LEVEL)
        kind = ", order searched" * search + ", top-k" * top_k
        print_row(f"{name} {n}{kind}", total, test.statistic, share(sum(rejected), len(rejected)))


def power(runs):
    """150 ballots from five blocs, each around a random order: none of the six models holds."""
    print(f"| Items | Statistic | {' | '.join(toric_names())} |")
    for n, spread in ((5, 1.2), (10, 2.2)):
        rejected = {None: np.zeros(len(toric_names()), int), "deviance": np.zeros(len(toric_names()), int)}
        for run in range(runs):
            rng = np.random.default_rng([n, run, 2])
            ballots = noisy(np.array([rng.permutation(n) for _ in range(5)]).repeat(30, axis=0), spread, rng)
            for column, name in enumerate(toric_names()):
                fit = tp.fit(name, ballots)
                for statistic, counts in rejected.items():
                    with suppress(FailedTest):
                        test = fit.exact_test(statistic=statistic, samples=39, rng=rng, threads=1)
                        counts[column] += test.p_value <= LEVEL
        for statistic, counts in rejected.items():
            print_row(n, statistic or "default", *(f"{count / runs:.0%}" for count in counts))


def main():
    parts = {"size": (size, 1000), "bootstrap": (bootstrap, 500), "power": (power, 50)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--runs", type=int, help="Data sets for each row; by default 1,000, 500 and 50.")
    arguments = parser.parse_args()
    for part, runs in map(parts.get, arguments.parts or parts):
        part(arguments.runs or runs)


if __name__ == "__main__":
    main()
