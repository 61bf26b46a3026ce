"""Calls every feature on small inputs, so that numba compiles and caches all the kernels."""

from contextlib import suppress

import numpy as np

import toricperm as tp

RNG = np.random.default_rng(0)
SAMPLES = 400


def bases() -> None:
    for name in ("L", "S", "bi-L", "bi-S", "birkhoff", "inversion"):
        tp.model(name, 4).markov_basis().classes()
    tp.model("bi-L", 5).markov_basis(max_degree=4).classes()
    model = tp.model("bi-L", 4)
    basis = model.markov_basis(start=model.markov_basis(max_degree=2))
    tp.verify(model, basis.to_array()[1:])
    tp.minimal_bases(basis)
    tp.model("inversion", 5).ideal().hilbert_series()
    tp.fibre(model, [1] * 4 + [0] * 20).count()
    tp.fibre(model, [1] * 24).estimated_size()
    for matrix in (
        [[1, 1, 1, 1], [0, 1, 2, 3]],
        [[2, 0, 3, 5], [0, 2, 1, 7]],
        [[1, -2, 3, -5]],
        [[70_001, 3, 100_003]],
    ):
        tp.markov_basis(matrix)
        tp.ToricIdeal(matrix).normal_form([2] * len(matrix[0]), order="lex")
    # Their fibres are too large to list. One has a small table of its semigroup, and the other does not.
    for largest in (10**6, 10**12):
        tp.markov_basis([[1, 2, 3, 5, largest]])
    tp.minimize([[12, 17, 31, 45]], [3, 4, 9, 11], rhs=[1001])
    tp.table_model((3, 3, 4), [(0, 1), (0, 2), (1, 2)]).markov_basis()
    # Its last lift is large enough for the index to be sorted.
    tp.table_model((3, 3, 7), [(0, 1), (0, 2), (1, 2)]).markov_basis()


def minimal_vectors() -> None:
    """Small and large entries have kernels of their own."""
    for matrix in ([[1, 2, 3, 5, 8]], [[20_011, 30_011, 70_001]]):
        tp.graver_basis(matrix)


def open_questions() -> None:
    tp.atlas(3)
    tp.degree_bound(tp.model("bi-L", 5), faces=10, rng=0)


def random_ballots(items: int, count: int) -> list[list[str]]:
    return [[f"item {item}" for item in RNG.permutation(items)] for _ in range(count)]


def run_tests(fit, *options: dict) -> None:
    for option in ({}, *options):
        # A chain this short may fail to converge, but has been compiled by then.
        with suppress(tp.CouldNotFinish):
            fit.exact_test(samples=SAMPLES, rng=0, **option)


def complete_ballots() -> None:
    for items, count in ((4, 8), (4, 500), (6, 60)):
        for fit in tp.compare(random_ballots(items, count), search_order=items == 4).fits:
            (fit.parameters(), fit.residuals(), fit.most_likely(2), fit.place_marginals(), fit.simulate(5, rng=0))
            if isinstance(fit.model, tp.ToricModel) and not fit.order_search:
                run_tests(fit)
    ballots = random_ballots(4, 100)
    run_tests(tp.fit("S", ballots, method="ips"), {"against": "L"}, {"statistic": "probability"})
    run_tests(tp.fit("birkhoff", ballots), {"statistic": "pearson"}, {"method": "besag-clifford"})
    run_tests(tp.fit(tp.hierarchical_model([("12|34", "1|2|3|4")]), ballots))
    run_tests(tp.fit("plackett-luce", ballots, method="mm"))
    run_tests(tp.fit("inversion", random_ballots(9, 40)))
    constrained = [ballot for ballot in ballots if ballot.index("item 0") < ballot.index("item 1")]
    run_tests(tp.fit("birkhoff", constrained, poset=tp.Poset([("item 0", "item 1")])))
    # The first plot builds matplotlib's list of fonts.
    tp.fit("L", ballots).plot_flow()


def partial_ballots() -> None:
    ballots = random_ballots(4, 90)
    short = [ballot[: 1 + row % 4] for row, ballot in enumerate(ballots)]
    top = tp.read_rankings(short, partial="top-k")
    for data in (top, [*ballots, *([{a, b}, c, d] for a, b, c, d in ballots)]):
        for fit in tp.compare(data, search_order=False).fits:
            fit.parameters(), fit.residuals(), fit.resample(RNG)
    run_tests(tp.fit("L", top))
    run_tests(tp.fit("plackett-luce", tp.read_rankings([b for b in short if b[1:]], partial="subset")))


def blocs_and_groups() -> None:
    ballots = tp.read_rankings([[f"group {row % 2}", *b] for row, b in enumerate(random_ballots(4, 90))], by=1)
    tp.describe(ballots)
    for model in ("plackett-luce", "birkhoff"):
        str(tp.fit(model, ballots, components=2))
        tp.compare_groups(model, ballots).exact_test(samples=SAMPLES, rng=0)


def tables() -> None:
    for most in (2, 1000):
        run_tests(tp.fit(tp.table_model((3, 4)), RNG.integers(1, most + 1, (3, 4))), {"method": "markov-chain"})
    for statistic in ("probability", "pearson"):
        tp.analyse_table(RNG.integers(3, 9, (4, 4)), statistic=statistic, count_tables=True)
    tp.analyse_table(RNG.integers(3, 9, (3, 3, 3)), against=".^2", samples=SAMPLES)


def genotypes() -> None:
    network = tp.ConjunctiveNetwork(tp.Poset([(1, 3), (2, 3), (2, 4)]))
    observed = network.simulate([0.8] * 4, 200, error_rate=0.05, rng=0)
    tp.learn_cbn(observed, bootstrap=2).simulate(5)
    tp.learn_cbn(observed, error_rate=0.05).predict({1: 1})
    tp.learn_cbn(observed, error_rate=0)


def main() -> None:
    open_questions()
    for feature in (bases, minimal_vectors, complete_ballots, partial_ballots, blocs_and_groups, tables, genotypes):
        feature()


if __name__ == "__main__":
    main()
