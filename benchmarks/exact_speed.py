"""Effective samples a second, against a compiled plus-or-minus-one Metropolis chain.

./run --group benchmarks python -m benchmarks.exact_speed --data FOLDER

FOLDER holds apa1980/ and classic/, which are not part of the project. Both sides use one thread, follow the
deviance, and have their effective sample size estimated by the same function. Markov bases are computed
before the clock starts. Our time is that of the whole test, tuning and diagnostics included; the baseline's
is that of its loop alone, at the best of several thinnings, after a burn-in that is not timed.
Ours is the median of three seeds.
"""

import argparse
import time
from pathlib import Path

import numba
import numpy as np

import toricperm as tp
from toricperm.inference.exact import diagnostics

CASES = [
    ("apa1980/complete_orderings.csv", "inversion"),
    *(
        (f"classic/word_association_{word}.csv", name)
        for word in ("idea", "song")
        for name in ("inversion", "birkhoff")
    ),
    ("classic/word_association_idea.csv", "S"),
    ("classic/word_association_idea.csv", "L"),
]


@numba.njit(error_model="numpy")
def metropolis(rng, counts, starts, cells, values, log_factorial, count_times_log, thinning, trace):
    """Draw a move and a sign uniformly, and accept with the ratio of the hypergeometric probabilities."""
    for table in range(len(trace)):
        for _ in range(thinning):
            draw = int(rng.random() * 2 * (len(starts) - 1))
            move, sign = draw >> 1, 2 * (draw & 1) - 1
            log_ratio = 0.0
            for entry in range(starts[move], starts[move + 1]):
                count = counts[cells[entry]]
                if count + sign * values[entry] < 0:
                    break
                log_ratio += log_factorial[count] - log_factorial[count + sign * values[entry]]
            else:
                if rng.random() < np.exp(log_ratio):
                    for entry in range(starts[move], starts[move + 1]):
                        counts[cells[entry]] += sign * values[entry]
        trace[table] = 0.0
        for count in counts:
            trace[table] += count_times_log[count]


def baseline(fit, moves, seconds):
    """Return effective samples a second, and nanoseconds a step."""
    counts = np.zeros(fit.model.outcome_count, np.int64)
    counts[fit.model._columns_of(fit.ballots.orderings)] = fit.ballots.counts
    table = np.arange(fit.total + 1) * np.log(np.arange(fit.total + 1).clip(1))
    log_factorial = np.log(np.arange(fit.total + 10).clip(1)).cumsum()
    rng = np.random.default_rng(0)

    def run(thinning, steps):
        trace = np.zeros(steps // thinning)
        started = time.process_time()
        metropolis(rng, counts, moves.starts, moves.columns, moves.values, log_factorial, table, thinning, trace)
        spent = time.process_time() - started
        correlation = diagnostics.correlation_time(diagnostics.ranked(diagnostics.halves([trace]), 1e-9))
        return len(trace) / correlation / spent, spent / steps

    run(1000, 10**6)
    step = run(1000, 10**6)[1]
    return max(run(thinning, int(seconds / 2 / step))[0] for thinning in (100, 400)), step * 1e9


def ours(fit, seed):
    options = {"statistic": "deviance", "method": "independent" if fit.name == "L" else "chain", "threads": 1}
    fit.exact_test(samples=99, rng=seed, **options)
    started = time.process_time()
    test = fit.exact_test(samples=100_000, rng=seed, **options)
    return test.effective_samples / (time.process_time() - started), test


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=3, help="How long the baseline runs on each case.")
    parser.add_argument("--only", default="", help="Only the cases whose file and model hold this.")
    arguments = parser.parse_args()
    print("| Data | Model | Method | Ours | Baseline | Its ns a step | Ratio |")
    for file, name in (case for case in CASES if arguments.only in " ".join(case)):
        fit = tp.fit(name, tp.read_rankings(arguments.data / file))
        moves = fit.model.markov_basis().moves
        rate, test = sorted((ours(fit, seed) for seed in range(3)), key=lambda run: run[0])[1]
        plain, step = baseline(fit, moves, arguments.seconds)
        cells = (
            Path(file).stem,
            name,
            test.method,
            f"{rate:,.0f}",
            f"{plain:,.0f}",
            f"{step:.0f}",
            f"{rate / plain:.1f}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
