"""Mixtures side by side with plain EM around choix, and the commands of a ranking analysis from start to end.

./run --group benchmarks python -m benchmarks.rankings [mixtures] [commands] [--seed S] [--data FOLDER]

FOLDER holds the public data sets, as for the tests; they are not part of the project. The rest are simulated.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import toricperm as tp
from benchmarks.fitting import best_time

AGREEMENT = 1e-3  # Log-likelihoods this close are one maximum.
PATIENCE = 100  # EM is stopped at this multiple of our time.


def blocs(n, count, size, rng):
    """Return ballots from so many blocs of Plackett-Luce voters, of sizes in the ratio 1 : 2 : 3 and so on."""
    shares = np.arange(1, count + 1)
    utilities = rng.normal(0, 0.6, (count, n))[rng.choice(count, size, p=shares / shares.sum())]
    return tp.Ballots.tally([f"item {item}" for item in range(n)], (-rng.gumbel(utilities)).argsort())


def plain_em(ballots, count, target, seconds, rng):
    """Return the time in which EM comes within `AGREEMENT` of the target, or None, and the best value that it met.

    It works on the distinct ballots. choix gives their likelihoods, and solves one step of I-LSR for each component,
    on a chain that is built here because choix takes no weights. A start ends when a round gains under 1e-7.
    """
    import choix

    rows, n, best, started = ballots.orderings.astype(int), ballots.n, -np.inf, time.perf_counter()
    lists, (early, late) = rows.tolist(), np.triu_indices(n, 1)
    while True:
        thetas, weights, last = rng.normal(0, 1, (count, n)), np.full(count, 1 / count), -np.inf
        while True:
            joint = np.log(weights) + [[choix.log_likelihood_rankings([row], each) for each in thetas] for row in lists]
            logs = np.logaddexp.reduce(joint, axis=1)
            best = max(best, value := ballots.counts @ logs)
            if value > target - AGREEMENT or time.perf_counter() - started > seconds:
                return time.perf_counter() - started if value > target - AGREEMENT else None, best
            if value - last < 1e-7:
                break
            masses, last = np.exp(joint - logs[:, None]).T * ballots.counts, value
            weights = masses.sum(axis=1) / ballots.total
            for theta, mass in zip(thetas, masses, strict=True):
                left, chain = np.cumsum(np.exp(theta)[rows][:, ::-1], axis=1)[:, ::-1], np.zeros((n, n))
                np.add.at(chain, (rows[:, late], rows[:, early]), mass[:, None] / left[:, early])
                theta[:] = np.log(choix.utils.statdist(chain - np.diag(chain.sum(axis=1))))


def mixtures(rng, data):
    """Our time is that of all the starts. EM is told the maximum, and stops as soon as one start reaches it."""
    cases = [("5,000 ballots on 5 items", blocs(5, 2, 5000, rng), 2), ("1,000 on 8", blocs(8, 3, 1000, rng), 3)]
    if data:
        apa = tp.read_rankings(data / "apa1980" / "complete_orderings.csv")
        cases += [("APA", apa, count) for count in (2, 3, 4)]
    print("| Ballots | Components | Log-likelihood | Our starts | toricperm | EM, to its first hit | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for title, ballots, count in cases:

        def ours(ballots=ballots, count=count):
            return tp.fit("plackett-luce", ballots, components=count, threads=1)

        ours()
        seconds, fit = best_time(ours)
        theirs, best = plain_em(ballots, count, fit.log_likelihood, PATIENCE * seconds, rng)
        assert best < fit.log_likelihood + AGREEMENT, f"EM found a higher maximum for {title}"
        peer = f"{theirs:.2f} s | {theirs / seconds:.0f}x" if theirs else f"stopped | over {PATIENCE}x"
        print(f"| {title} | {count} | {fit.log_likelihood:.3f} | {fit.estimate.starts} | {seconds:.3f} s | {peer} |")


def measured(*arguments):
    """Return the seconds and the peak gigabytes of a command, once its kernels are compiled."""
    for _ in range(2):
        started = time.perf_counter()
        child = subprocess.Popen([Path(sys.executable).with_name("toricperm"), *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        assert not child.returncode, arguments
    return time.perf_counter() - started, usage.ru_maxrss / 1e6


def commands(rng, data):
    with tempfile.TemporaryDirectory() as folder:
        ten, nine = Path(folder, "ten.csv"), Path(folder, "nine.csv")
        blocs(10, 2, 150, rng).to_pandas().to_csv(ten, index=False)
        blocs(9, 2, 500, rng).to_pandas().iloc[:, [0, 1, 2, -1]].to_csv(nine, index=False)
        cases = {
            "`compare`, 150 ballots on 10 items": ("compare", ten),
            "`compare`, 500 top-3 ballots on 9 items": ("compare", nine, "--partial", "top-k"),
        }
        if data:
            city = (data / "minneapolis2013" / "ballots.csv", "--partial", "top-k", "--spoilt", "skip")
            wards, worths = ("--by", "Ward"), ("--model", "plackett-luce")
            races = (data / "nascar2002" / "races.csv", "--partial", "subset")
            cases |= {
                "`compare`, the 10 occupations": ("compare", data / "classic" / "occupations.csv"),
                "`describe`, Minneapolis": ("describe", *city),
                "`compare`, Minneapolis": ("compare", *city),
                "`fit --by`, Minneapolis": ("fit", *city, *worths, *wards),
                "`test --by`, Minneapolis": ("test", *city, *worths, *wards),
                "`fit --prior`, NASCAR": ("fit", *races, *worths, "--prior", "0.5"),
            }
        print("| Command | Seconds | Peak GB |\n|---|---|---|")
        for title, arguments in cases.items():
            print("| {} | {:.1f} | {:.2f} |".format(title, *measured(*arguments)), flush=True)


if __name__ == "__main__":
    parts = {"mixtures": mixtures, "commands": commands}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="mixtures|commands")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=os.environ.get("TORICPERM_TEST_DATA"))
    given = parser.parse_args()
    for part in given.parts or parts:
        parts[part](np.random.default_rng(given.seed), given.data)
        print()
