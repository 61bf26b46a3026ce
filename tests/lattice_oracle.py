"""Lattices and their fibres by brute force, with sympy's Smith form to tell the cosets apart."""

from collections import defaultdict
from itertools import product

import networkx
import numpy as np
from sympy import ZZ, Matrix
from sympy.matrices.normalforms import smith_normal_decomp


def random_generators(rng, graded, width=None):
    """Return two to four short vectors, often dependent or of an index above 1. If `graded`, each adds up to zero."""
    vectors = rng.integers(-2, 3, (rng.integers(2, 5), width or rng.integers(3, 5)))
    if graded:
        vectors[:, -1] -= vectors.sum(axis=1)
    return vectors


def coset_key(generators):
    """Return a function that is equal on two vectors exactly if they differ by a combination of the generators."""
    form, _, change = smith_normal_decomp(Matrix(np.asarray(generators).tolist()), domain=ZZ)
    moduli = [abs(int(form[k, k])) if k < form.rows else 0 for k in range(form.cols)]
    change = np.array(change.tolist(), object)
    return lambda u: tuple(int(x % m if m else x) for x, m in zip(np.array(u, object) @ change, moduli, strict=True))


def fibres_up_to(generators, degree):
    """Return the fibres of a lattice whose vectors add up to zero, as lists of points, up to a total degree."""
    key, fibres = coset_key(generators), defaultdict(list)
    for point in product(range(degree + 1), repeat=len(generators[0])):
        if sum(point) <= degree:
            fibres[key(point)].append(point)
    return list(fibres.values())


def connects(moves, fibre):
    graph = networkx.empty_graph(fibre)
    steps = ((point, tuple(np.add(point, move).tolist())) for point in fibre for move in moves)
    graph.add_edges_from([step for step in steps if step[1] in graph])
    return networkx.is_connected(graph)


def rows(vectors):
    return set(map(tuple, np.asarray(vectors).tolist()))


def up_to_sign(vectors):
    return {max(row, tuple(-entry for entry in row)) for row in rows(vectors)}
