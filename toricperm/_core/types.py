"""The types of arguments that many functions share.

Other libraries' objects are described by what they offer. Naming a class of a library that has no type hints would
make a type checker accept any argument at all.
"""

import os
from collections.abc import Sequence
from typing import Any, Protocol, SupportsInt

import numpy as np


class PandasObject(Protocol):
    """A pandas data frame or series."""

    @property
    def iloc(self) -> Any: ...


class ScipySparse(Protocol):
    """A scipy sparse array or matrix."""

    def tocoo(self) -> Any: ...


class Listable(Protocol):
    """A numpy array or a sympy matrix."""

    def tolist(self) -> Any: ...


class NetworkxGraph(Protocol):
    """A networkx graph."""

    def is_directed(self) -> bool: ...


FilePath = str | os.PathLike[str]
Seed = int | np.random.Generator | None
Vector = Sequence[SupportsInt] | Listable
