"""Slow, plain versions of the models and of fibres, which share no code with the package."""

from collections import Counter, defaultdict
from itertools import combinations_with_replacement, permutations, product

import numpy as np

MODELS = ("L", "S", "bi-L", "bi-S", "birkhoff", "inversion")


def orderings(n, relations=()):
    """The orderings of 1..n, in lexicographic order, that put a before b for each pair (a, b)."""
    everything = permutations(range(1, n + 1))
    return [o for o in everything if all(o.index(a) < o.index(b) for a, b in relations)]


def _block_counts(ordering, place_blocks, item_blocks):
    return tuple(
        sum(ordering[place - 1] in items for place in places) for places, items in product(place_blocks, item_blocks)
    )


def features(name, ordering):
    """The set of statistics that equal 1 at this ordering."""
    n = len(ordering)
    numbers = range(1, n + 1)
    if name == "L":
        return {(frozenset(ordering[:place]), item) for place, item in enumerate(ordering)}
    if name == "S":
        return {frozenset(ordering[:size]) for size in numbers if size < n}
    if name == "birkhoff":
        return {(item, ordering.index(item)) for item in numbers}
    if name == "inversion":
        return {(a, b) for a, b in permutations(numbers, 2) if ordering.index(a) < ordering.index(b)}
    if name == "second-order":
        return {(frozenset((ordering[k], ordering[m])), k, m) for m in range(n) for k in range(m)}
    blocks = {
        "bi-L": lambda cut: (range(1, cut), [cut], range(cut + 1, n + 1)),
        "bi-S": lambda cut: (range(1, cut + 1), range(cut + 1, n + 1)),
    }[name]
    return {(k, j, _block_counts(ordering, blocks(k), blocks(j))) for k in numbers for j in numbers}


def indicator_matrix(feature_sets):
    """A column for each set, and a row for each feature that occurs, in no promised order."""
    rows = defaultdict(lambda: [0] * len(feature_sets))
    for column, present in enumerate(feature_sets):
        for feature in present:
            rows[feature][column] = 1
    return np.array(sorted(rows.values(), reverse=True), dtype=np.int64)


def ranking_matrix(name, n, relations=()):
    return indicator_matrix([features(name, ordering) for ordering in orderings(n, relations)])


def table_matrix(shape, margins, zeros=()):
    cells = [cell for cell in np.ndindex(*shape) if cell not in zeros]
    return indicator_matrix(
        [{frozenset((axis, cell[axis]) for axis in margin) for margin in margins} for cell in cells]
    )


def fibres(matrix, degree):
    """The counts that add up to `degree`, grouped by image: whole fibres, if total degree is a grading."""
    matrix = np.array(matrix, dtype=object)
    groups = defaultdict(list)
    for chosen in combinations_with_replacement(range(matrix.shape[1]), degree):
        counts = Counter(chosen)
        image = tuple(matrix[:, list(chosen)].sum(axis=1))
        groups[image].append(tuple(counts[column] for column in range(matrix.shape[1])))
    return list(groups.values())


def connects(moves, fibre):
    """Whether steps by plus or minus a move join all the points of a fibre without leaving it."""
    steps = [sign * np.array(move) for move in moves for sign in (1, -1)]
    unseen, waiting = set(fibre[1:]), [fibre[0]]
    while waiting and unseen:
        point = waiting.pop()
        reached = unseen & {tuple((point + step).tolist()) for step in steps}
        unseen -= reached
        waiting += reached
    return not unseen
