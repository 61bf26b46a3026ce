"""Second opinions on the atlas, and tests of the criterion for a rational estimate.

toricperm atlas 4 --output atlas.json
./run python -m benchmarks.thesis count atlas.json          # lists the models again, by another method
./run python -m benchmarks.thesis bases atlas.json [COUNT]  # compares Markov degrees with 4ti2's
./run python -m benchmarks.thesis mle atlas.json [COUNT]    # compares rationality with Macaulay2's ML degree
./run python -m benchmarks.thesis tally atlas.json          # tests each candidate for a criterion
./run python -m benchmarks.thesis frontier N COUNT          # tests the criterion on models next to rational ones
"""

import json
import sys
from bisect import bisect
from collections import Counter
from itertools import permutations, product
from pathlib import Path

import numpy as np
from sympy.utilities.iterables import multiset_partitions

import toricperm as tp
from benchmarks import solvers
from toricperm.combinatorics.partitions import all_partitions

TOLERANCE = 1e-8


def read(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def indicators(places, items):
    """Return a generator's matrix, from its definition. The blocks count from 1."""
    tables = [
        tuple(sum(ordering[place - 1] in block for place in some) for some in places for block in items)
        for ordering in permutations(range(1, 1 + sum(map(len, items))))
    ]
    return np.array([[table == other for table in tables] for other in sorted(set(tables))], int)


def matrix_of(model):
    blocks = [[[list(map(int, block)) for block in side.split("|")] for side in pair] for pair in model["generators"]]
    return np.vstack([indicators(*pair) for pair in blocks])


def projectors(grams):
    values, vectors = np.linalg.eigh(grams)
    assert not ((values > 1e-12) & (values < 1e-6)).any(), "a rank is in doubt"
    kept = vectors * (values > 1e-9)[:, None, :]
    return kept @ kept.transpose(0, 2, 1)


def count(path):
    """List the row spaces as floating-point projectors, with the symmetries acting on the orderings."""
    models = read(path)
    n = len(models[0]["generators"][0][0].replace("|", ""))
    orderings, rng = list(permutations(range(n))), np.random.default_rng(0)
    partitions = list(multiset_partitions(list(range(1, n + 1))))
    grams = np.array([(m := indicators(*pair)).T @ m for pair in product(partitions, repeat=2)], float)
    singles = projectors(grams)
    flat = singles.reshape(len(singles), -1)
    inside = abs(flat @ flat.T - np.trace(singles, axis1=1, axis2=2)) < TOLERANCE
    properly_inside = inside & ~inside.T
    weights = rng.normal(size=singles.shape[1:])
    symmetries = (
        [orderings.index(tuple(left[o.index(k) if inverted else o[k]] for k in right)) for o in orderings]
        for left, right, inverted in product(orderings, orderings, (False, True))
    )
    moved = np.array([weights[np.ix_(images, images)].ravel() for images in symmetries]).T
    keys, found, waiting = [-np.inf, np.inf], Counter(), [singles[:1]]
    while waiting:
        spaces = waiting.pop()
        for space, values in zip(spaces, spaces.reshape(len(spaces), -1) @ moved, strict=True):
            at = bisect(keys, key := values.min())
            if min(key - keys[at - 1], keys[at] - key) > TOLERANCE / 100:
                keys.insert(at, key)
                found[round(space.trace()), len(values) // int((values < key + TOLERANCE).sum())] += 1
                outside = abs(flat @ space.ravel() - np.trace(singles, axis1=1, axis2=2)) > TOLERANCE
                if (least := outside & ~(properly_inside & outside).any(axis=1)).any():
                    waiting.append(projectors(space + singles[least]))
    agree = found == Counter((model["rank"], model["copies"]) for model in models)
    spaces = sum(copies * times for (_, copies), times in found.items())
    print(f"{found.total():,} orbits of {spaces:,} row spaces; the atlas has {len(models):,}")
    print(f"the numbers by rank and size of orbit {'agree' if agree else 'DIFFER'}")
    return agree


def sample(models, size):
    return [models[k] for k in np.random.default_rng(0).permutation(len(models))[: int(size)]]


def bases(path, size=200):
    models, differing = read(path), 0
    chosen = [*sample(models, size), *sorted(models, key=lambda model: model["max_degree"] or 0)[-5:]]
    for model in chosen:
        moves = solvers.fourti2(matrix_of(model), 60).moves
        differing += Counter(map(str, moves.clip(0).sum(axis=1))) != Counter(model["degrees"])
    print(f"{size} random models and the 5 of highest degree: {differing} differ from 4ti2")
    return not differing


def mle(path, size=40):
    models, results = read(path), Counter()
    for rational in True, False:
        for model in sample([model for model in models if model["rational_mle"] is rational], size):
            try:
                results[rational, tp.ml_degree(matrix_of(model), rng=0, timeout=20) == 1] += 1
            except tp.Stopped:
                results[rational, None] += 1
    for (rational, is_one), times in results.items():
        print(
            f"rational: {rational}; ML degree is 1: {'not found in 20 s' if is_one is None else is_one}; {times} models"
        )
    return not results[True, False] and not results[False, True]


def tally(path):
    candidates = {
        "closed": lambda model: model["closed"],
        "quadratic": lambda model: model["max_degree"] <= 2,
        "closed and quadratic": lambda model: candidates["closed"](model) and candidates["quadratic"](model),
        "dismantlable": lambda model: model["dismantlable"],
    }
    models = sorted(read(path), key=lambda model: (model["generator_count"], model["rank"]))
    print(f"{len(models):,} models, {sum(bool(model['rational_mle']) for model in models):,} of them rational")
    for name, holds in candidates.items():
        columns = {"closed": ["closed"], "quadratic": ["degrees"]}
        needed = ["rational_mle", *(column for word in name.split() for column in columns.get(word, ()))]
        known = [model for model in models if all(model[column] is not None for column in needed)]
        print(f"{name}, known for {len(known):,}:")
        for rational in True, False:
            wrong = [model for model in known if model["rational_mle"] == rational != bool(holds(model))]
            example = f", such as {wrong[0]['fewest_generators']}" if wrong else ""
            print(f"  {'fails' if rational else 'holds'} for {len(wrong)} {'not ' * (not rational)}rational{example}")
    return all(model["dismantlable"] == model["rational_mle"] for model in models if model["rational_mle"] is not None)


def frontier(n, size):
    """Random models are seldom rational. So add random generators to rational ones, and keep those that stay so."""
    rng, partitions = np.random.default_rng(0), [each for each in all_partitions(int(n)) if len(each) > 1]
    rational, results, seen = {0: [((), 1)]}, Counter(), set()
    while results.total() < int(size):
        level = rational[rng.choice(list(rational))]
        smaller, rank = level[rng.integers(len(level))]
        generators = (*smaller, tuple(partitions[k] for k in rng.integers(len(partitions), size=2)))
        if (model := tp.hierarchical_model(generators)).rank == rank or (key := frozenset(generators)) in seen:
            continue
        seen.add(key)
        is_rational, dismantlable = tp.rational_mle(model).is_rational, tp.is_dismantlable(model)
        if is_rational and not dismantlable:
            print("COUNTEREXAMPLE:", model.generators, flush=True)
        if is_rational and len(generators) < 5:
            rational.setdefault(len(generators), []).append((generators, model.rank))
        if len(generators) > 2:
            results[len(generators), is_rational, dismantlable] += 1
    for (length, is_rational, dismantlable), times in sorted(results.items()):
        print(f"{length} generators; rational: {is_rational}; dismantlable: {dismantlable}; {times:,} models")
    return all(is_rational == dismantlable for _, is_rational, dismantlable in results)


if __name__ == "__main__":
    job = {each.__name__: each for each in (count, bases, mle, tally, frontier)}[sys.argv[1]]
    sys.exit(not job(*sys.argv[2:]))
