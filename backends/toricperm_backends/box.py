"""The region in which the minimal vectors of a lattice are wanted."""

from dataclasses import dataclass

import numpy as np

from toricperm_backends.sparse_rows import Array, SparseRows, exact_array, largest_entry


@dataclass(frozen=True)
class Box:
    """Bounds on each column, with 0 between them. None is no bound, and a `free` column has none.

    One vector is below another if each of its entries, outside the free columns, lies between 0 and the other's.
    """

    lower: tuple[int | None, ...]
    upper: tuple[int | None, ...]
    free: tuple[bool, ...]

    @classmethod
    def orthant(cls, width: int) -> "Box":
        return cls((0,) * width, (None,) * width, (False,) * width)

    @property
    def width(self) -> int:
        return len(self.free)

    @property
    def is_symmetric(self) -> bool:
        """Whether it holds the negative of each of its vectors."""
        return all(low == (high and -high) for low, high in zip(self.lower, self.upper, strict=True))

    def bounds(self, far: int) -> Array:
        """Return the lower and the upper bounds in two rows, with none beyond `far`."""
        lower = [-far if low is None else max(low, -far) for low in self.lower]
        return exact_array([lower, [far if high is None else min(high, far) for high in self.upper]])

    def holds(self, vectors: SparseRows) -> Array:
        lower, upper = self.bounds(largest_entry(vectors.values))
        outside = (vectors.values < lower[vectors.columns]) | (vectors.values > upper[vectors.columns])
        return vectors.where(outside).lengths == 0 if outside.any() else np.ones(len(vectors), bool)
