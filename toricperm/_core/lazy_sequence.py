"""A sequence too long to list."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

Element = TypeVar("Element")
_BATCH = 4096


@dataclass(frozen=True, eq=False, repr=False)
class LazySequence(Sequence[Element]):
    """Makes its elements when asked: `make` takes positions and returns the elements there.

    `size` is the length, which may be more than `len` can return.
    """

    size: int
    make: Callable[[Sequence[int]], list[Element]]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self.make(range(self.size)[index])
        if not -self.size <= (position := operator.index(index)) < self.size:
            raise IndexError(f"position {position} is out of range")
        return self.make([position % self.size])[0]

    def __iter__(self) -> Iterator[Element]:
        for first in range(0, self.size, _BATCH):
            yield from self[first : first + _BATCH]

    def __repr__(self) -> str:
        return repr(self[:]) if self.size <= 8 else f"{repr(self[:4])[:-1]}, ..., {self[-1]!r}]"
