"""How often the tests of partial ballots reject at 5%, on simulated data whose choices follow the model."""

import argparse
from functools import partial

import numpy as np

import toricperm as tp

LEVEL = 0.05


def names(n):
    return [f"item {item:02}" for item in range(n)]


def plackett_luce_after_dropping(n, total, rng):
    """Top-3 ballots, from which every other item is then struck."""
    orderings = np.argsort(rng.standard_exponential((total, n)) / np.exp(np.linspace(0, -2, n)), axis=1)
    ballots = tp.Ballots.tally(names(n), orderings[:, :3])
    return "plackett-luce", ballots.without(names(n)[::2])


def l_on_top_k(n, total, rng, *, informative):
    """A member of L, cut to 1 to n items. If `informative`, those who put item 0 or 1 first stop more often."""
    chances = np.random.default_rng(n).uniform(1, 3, (2**n, n))
    orderings, placed = np.full((total, n), -1), np.zeros(total, int)
    going = np.ones(total, bool)
    for place in range(n):
        free = 1 - (placed[:, None] >> np.arange(n) & 1)
        chosen = (chances[placed] * free / rng.standard_exponential((total, n))).argmax(axis=1)
        orderings[going, place], placed = chosen[going], placed | 1 << chosen
        going &= rng.random(total) > np.where(informative & (orderings[:, 0] < 2), 0.45, 0.2)
    return "L", tp.Ballots.tally(names(n), orderings)


CASES = {
    "Plackett-Luce, 8 items cut to 4, 2,000 ballots": partial(plackett_luce_after_dropping, 8, 2000),
    "Plackett-Luce, 12 items cut to 6, 3,000 ballots": partial(plackett_luce_after_dropping, 12, 3000),
    "Plackett-Luce, 12 items cut to 6, 300 ballots": partial(plackett_luce_after_dropping, 12, 300),
    "Plackett-Luce, 20 items cut to 10, 1,000 ballots": partial(plackett_luce_after_dropping, 20, 1000),
    "L 4, 1,000 ballots": partial(l_on_top_k, 4, 1000, informative=False),
    "L 5, 200 ballots": partial(l_on_top_k, 5, 200, informative=False),
    "L 4, 1,000 ballots, informative lengths": partial(l_on_top_k, 4, 1000, informative=True),
    "L 5, 5,000 ballots, informative lengths": partial(l_on_top_k, 5, 5000, informative=True),
    "L 5, 400 ballots, informative lengths": partial(l_on_top_k, 5, 400, informative=True),
}


def share_rejected(p_values):
    given = [p for p in p_values if p is not None]
    return f"{np.mean(np.array(given) <= LEVEL):.1%} of {len(given)}" if given else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=500)
    parser.add_argument("--samples", type=int, default=39)
    options = parser.parse_args()
    print("| Data | `fit` | `test` | Length test |\n|---|---|---|---|")
    for number, (title, simulate) in enumerate(CASES.items()):
        rows = []
        for rng in np.random.default_rng(number).spawn(options.data_sets):
            fit = tp.fit(*simulate(rng))
            test = fit.exact_test(samples=options.samples, rng=rng, threads=1)
            rows.append((fit.p_value, test.p_value, fit.length_test.p_value))
        print(f"| {title} | {' | '.join(map(share_rejected, zip(*rows, strict=True)))} |", flush=True)


if __name__ == "__main__":
    main()
