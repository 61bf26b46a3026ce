"""The size and power of the tests of groups, and the coverage of intervals for contrasts.

./run python -m benchmarks.ranking_calibration [groups] [large] [coverage] [--runs R] [--seed S]

All the data are simulated.
"""

import argparse
from functools import partial
from itertools import combinations

import numpy as np

import toricperm as tp

# Each case has a model, a kind of ballots, the sizes of the groups, and whether there are camps.
SMALL_GROUPS = [
    ("plackett-luce", "complete", (200, 300), False),
    ("plackett-luce", "complete", (8, 12), False),
    ("plackett-luce", "top-k", (60, 100, 150), False),
    ("plackett-luce", "ties", (100, 100), False),
    ("plackett-luce", "subsets of 3", (100, 100), False),
    ("plackett-luce", "complete", (200, 300), True),
    ("mallows", "complete", (50, 50), True),
    ("inversion", "complete", (200, 300), False),
    ("S", "complete", (30, 50), True),
]
LARGE_GROUPS = [
    ("S", "top-k", (600, 900), False),
    ("L", "complete", (1500, 2000), False),
]


def simulated(utilities, rng, kind="complete", groups=None):
    """Return a ballot for each row of log-worths."""
    count, n = utilities.shape
    present = rng.random((count, n)).argsort() < (3 if kind == "subsets of 3" else n)
    rows = np.where(present, -rng.gumbel(utilities), np.inf).argsort()
    lengths = rng.integers(1, n + 1, count) if kind == "top-k" else present.sum(axis=1)
    rows = np.where(np.arange(n) < lengths[:, None], rows, -1)
    tied = (rng.random(rows.shape) < 0.2 * (kind == "ties")) & (np.arange(n) > 0)
    meaning = "subset" if kind == "subsets of 3" else "top-k"
    return tp.Ballots.tally(list(map(str, range(n))), rows, tied=tied, partial=meaning, groups=groups)


def groups(cases, rng, runs):
    """In the cases with camps, no model here is true. Under the alternative, one group likes one item 0.5 more."""
    print("| Model | Ballots | Groups | Truth | Size, exact | Size, chi-squared (runs with one) | Power, exact |")
    print("|---|---|---|---|---|---|---|")
    for model, kind, sizes, camps in cases:
        labels, exact, asymptotic = np.repeat(range(len(sizes)), sizes), {0: [], 0.5: []}, []
        for shift, times in ((0, runs), (0.5, runs // 5)):
            for _ in range(times):
                utilities = np.outer(rng.choice([-2, 2] if camps else [1], len(labels)), np.linspace(-0.5, 0.5, 5))
                utilities[labels == 0, 1] += shift
                found = tp.compare_groups(model, simulated(utilities, rng, kind, ("abc", labels)))
                exact[shift].append(found.exact_test(samples=199, rng=rng, threads=1).p_value <= 0.05)
                if not shift and (p_value := found.homogeneity.p_value) is not None:
                    asymptotic.append(p_value <= 0.05)
        chi = f"{np.mean(asymptotic):.1%} ({len(asymptotic):,})" if asymptotic else "none"
        setting = f"{model} | {kind} | {', '.join(map(str, sizes))} | {'two camps' if camps else 'one scale'}"
        print(f"| {setting} | {np.mean(exact[0]):.1%} | {chi} | {np.mean(exact[0.5]):.0%} |", flush=True)


def coverage(rng, runs):
    """Every pair of items gives a contrast. The mixture's are those of its larger component."""
    cases = [
        ("complete", 5, 200, {}),
        ("complete", 10, 30, {}),
        ("top-k", 8, 200, {}),
        ("ties", 5, 100, {}),
        ("subsets of 3", 8, 200, {}),
        ("complete", 10, 30, {"prior": 0.5}),
        ("complete", 5, 2000, {"components": 2}),
    ]
    print("| Ballots | Items | Voters | Options | Coverage | By quasi-errors |\n|---|---|---|---|---|---|")
    for kind, n, count, options in cases:
        truth, covered = np.linspace(-1, 1, n), []
        for _ in range(runs):
            signs = rng.choice([1, -1], count, p=[0.7, 0.3]) if "components" in options else np.ones(count)
            worths = tp.fit("plackett-luce", simulated(np.outer(signs, truth), rng, kind), **options)
            worths = worths.components[0].worths()
            for a, b in combinations(range(n), 2):
                contrast, quasi = worths.contrast(a, b), np.hypot(*worths.quasi_standard_errors[[a, b]])
                true = truth[a] - truth[b]
                covered.append(
                    (contrast.lower <= true <= contrast.upper, abs(contrast.estimate - true) <= 1.96 * quasi)
                )
        shares = " | ".join(f"{share:.1%}" for share in np.mean(covered, axis=0))
        print(
            f"| {kind} | {n} | {count:,} | {', '.join(f'{k} {v}' for k, v in options.items())} | {shares} |", flush=True
        )


if __name__ == "__main__":
    parts = {
        "groups": partial(groups, SMALL_GROUPS),
        "large": partial(groups, LARGE_GROUPS),
        "coverage": coverage,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="groups|large|coverage")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for part in given.parts or parts:
        parts[part](np.random.default_rng(given.seed), given.runs)
        print()
