"""A printed statement, and what a computation finds about it."""

from collections.abc import Callable
from dataclasses import dataclass

THESIS_SIZES = (4, 5, 6)


@dataclass(frozen=True)
class Finding:
    """What was computed and what came out. `holds` is None for a case that was not checked."""

    holds: bool | None
    computed: str
    found: str


@dataclass(frozen=True)
class Statement:
    """A claim, the values of n at which it is checked by default, and the check of one n.

    With `least`, the check also takes any other n from that one up.
    """

    name: str
    claim: str
    sizes: tuple[int, ...]
    check: Callable[[int], Finding]
    least: int | None = None
