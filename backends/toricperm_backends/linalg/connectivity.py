"""Connected components, for callers that cannot afford to import scipy."""

import numpy as np

from toricperm_backends.sparse_rows import Array


def linked_classes(count: int, first: Array, second: Array) -> Array:
    """Return for each of `count` vertices the least one that the edges connect it to."""
    least = np.arange(count)
    while (least[first] != least[second]).any():
        np.minimum.at(least, np.maximum(least[first], least[second]), np.minimum(least[first], least[second]))
        while (least[least] != least).any():
            least = least[least]
    return least
