"""Minimal solutions of small systems, by listing every integer vector in a box."""

from itertools import product

import numpy as np

COMPARISONS = {"=": np.equal, "<=": np.less_equal, ">=": np.greater_equal}


def as_set(vectors):
    return set(map(tuple, np.asarray(vectors).tolist()))


def both_signs(vectors):
    return as_set(vectors) | as_set(-np.asarray(vectors))


def solutions(matrix, rhs, relations, moduli, lower, upper):
    points = np.array(list(product(*map(range, lower, np.add(upper, 1)))))
    for row, constant, relation, modulus in zip(matrix, rhs, relations, moduli, strict=True):
        excess = points @ row - constant
        points = points[COMPARISONS[relation](excess % modulus if modulus else excess, 0)]
    return points


def undivided(points, divisors, least=0):
    """Mark the points that have no more than `least` of the divisors between them and 0."""
    return np.array(
        [((divisors * point >= 0) & (abs(divisors) <= abs(point))).all(axis=1).sum() <= least for point in points], bool
    )


def minimal_solutions(matrix, rhs, relations, moduli, lower, upper):
    """Return the minimal solutions, and those of the homogeneous system. The slack of an inequality counts."""
    matrix, is_inequality = np.array(matrix), np.array(relations) != "="
    whole, homogeneous = (solutions(matrix, b, relations, moduli, lower, upper) for b in (rhs, [0] * len(rhs)))
    homogeneous = homogeneous[homogeneous.any(axis=1)]
    divisors = np.hstack([homogeneous, homogeneous @ matrix[is_inequality].T])
    points = np.hstack([whole, (whole @ matrix.T - rhs)[:, is_inequality]])
    return whole[undivided(points, divisors)], homogeneous[undivided(divisors, divisors, 1)]


def magic_squares(side, diagonals=True):
    """Return the equations by which all rows, columns and, if asked, both diagonals have one sum."""
    row, column = np.indices((side, side)).reshape(2, -1)
    lines = [index == k for index in (row, column) for k in range(side)]
    lines = np.array(lines + [row == column, row + column == side - 1] * diagonals, int)
    return lines[1:] - lines[0]
