"""Polynomials as backends take and return them."""

from fractions import Fraction

Polynomial = dict[tuple[int, ...], Fraction]
"""The coefficient of each exponent vector."""
