"""Checks on the plain arguments of public functions."""

import secrets
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from toricperm.errors import InputError


def whole_number(value: Any, what: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {value!r:.60}")
    return int(value)


def as_list(values: Any, what: str) -> list[Any]:
    if not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list, not {values!r:.60}")
    return list(values)


def seed_from(rng: Any) -> int:
    """Take a seed, a numpy generator or None. Return a seed that repeats the run, and that JSON holds."""
    if rng is None:
        return secrets.randbits(32)
    return int(rng.integers(2**53)) if hasattr(rng, "integers") else whole_number(rng, "the seed", 0)
