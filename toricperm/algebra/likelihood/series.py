"""The maximum likelihood estimate along a line of data, as power series modulo a prime.

The data are 1 + t w, so at t = 0 the estimate is uniform. Every coefficient is the exact residue of a rational number.
An array holds one series a column, with the coefficient of t^k in row k.
"""

from dataclasses import dataclass

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

# So many products of two residues add up within 63 bits.
_PRIMES_BELOW, _TERMS_AT_ONCE = 2**26, 2**11 - 1


@dataclass(frozen=True)
class Line:
    """The data 1 + t `direction`, modulo `prime`. A division that the prime forbids raises ZeroDivisionError."""

    direction: Array
    prime: int

    @classmethod
    def random(cls, width: int, rng: np.random.Generator) -> "Line":
        from flint import fmpz

        prime = int(rng.integers(_PRIMES_BELOW // 2, _PRIMES_BELOW))
        while not fmpz(prime).is_prime():
            prime -= 1
        return cls(rng.integers(prime, size=width), prime)

    def residues(self, integers: Array) -> Array:
        return (integers % self.prime).astype(np.int64)

    def product(self, left: Array, right: Array, subscripts: str = "ij,i...->j...") -> Array:
        """Contract the first axes of two arrays of residues."""
        parts = (slice(first, first + _TERMS_AT_ONCE) for first in range(0, len(left), _TERMS_AT_ONCE))
        return np.asarray(sum(np.einsum(subscripts, left[at], right[at]) % self.prime for at in parts) % self.prime)

    def inverse(self, square: Array) -> Array:
        from flint import nmod_mat

        entries = nmod_mat(square.tolist(), self.prime).inv().entries()
        return np.array(list(map(int, entries)), np.int64).reshape(square.shape)

    def slopes(self, forms: Array) -> Array:
        """Return for each linear form, a row, the number a such that it is a multiple of 1 + a t."""
        forms = self.residues(forms)
        if not (starts := forms.sum(axis=1) % self.prime).all():
            raise ZeroDivisionError
        inverses = np.array([pow(start, -1, self.prime) for start in starts.tolist()])
        return self.product(forms.T, self.direction) * inverses % self.prime

    def log_derivatives(self, slopes: Array, order: int) -> Array:
        """Return the series of a / (1 + a t), the derivative of log(1 + a t), for each slope a."""
        series = np.tile(slopes, (order, 1))
        for k in range(1, order):
            series[k] = -series[k - 1] * slopes % self.prime
        return series

    def scores(self, basis: Array, order: int, budget: Budget) -> Array:
        """Return the derivative of the logarithm of each fitted probability. `basis` spans the model's logarithms.

        The fitted counts m have m' = m s, with s in the row space, and m' has the statistics of the direction.
        In each power of t, that makes s the orthogonal projection of terms that are already known.
        """
        budget.reserve(32 * order * basis.shape[1])
        rows = self.residues(basis)
        columns = np.ascontiguousarray(rows.T)
        duals = self.product(self.inverse(self.product(columns, columns)), rows)
        counts, scores = np.ones((order + 1, len(columns)), np.int64), np.zeros((order, len(columns)), np.int64)
        for k in range(order):
            budget.check(f"power series: term {k:,} of {order:,}")
            known = self._convolved(counts, scores, k)
            wanted = ((k == 0) * self.direction - known) % self.prime
            scores[k] = self.product(duals, self.product(columns, wanted))
            counts[k + 1] = (known + scores[k]) * pow(k + 1, -1, self.prime) % self.prime
        return (scores - self.log_derivatives(self.slopes(np.ones((1, len(columns)), np.int64)), order)) % self.prime

    def exponential(self, scores: Array, budget: Budget) -> Array:
        """Return the series that start with 1 and have these logarithmic derivatives."""
        series = np.ones((len(scores) + 1, scores.shape[1]), np.int64)
        for k in range(len(scores)):
            budget.check()
            series[k + 1] = self._convolved(series, scores, k) * pow(k + 1, -1, self.prime) % self.prime
        return series

    def _convolved(self, first: Array, second: Array, k: int) -> Array:
        return self.product(first[: k + 1], second[k::-1], "ij,ij->j")
