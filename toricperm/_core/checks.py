"""Checks on the plain arguments of public functions. In each, `what` names the argument in a message."""

import secrets
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import isfinite
from numbers import Integral
from typing import Any

from toricperm._core.wording import listing
from toricperm.errors import InputError


def whole_number(value: Any, what: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {value!r:.60}")
    return int(value)


def real_numbers(values: Iterable[Any], what: str) -> list[float]:
    numbers = []
    for value in values:
        try:
            numbers.append(float(value))
        except (TypeError, ValueError):
            raise InputError(f"{what} must be numbers, but one is {value!r:.60}") from None
        if not isfinite(numbers[-1]):
            raise InputError(f"{what} must be finite, but one is {value}")
    return numbers


def as_list(values: Any, what: str) -> list[Any]:
    if not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list, not {values!r:.60}")
    return list(values)


def is_frame(values: Any) -> bool:
    """Say whether this is a pandas data frame, which iterates over its headers and not over its values."""
    return hasattr(values, "iloc") and values.ndim == 2


def in_order(values: Any, what: str) -> list[Any]:
    """List values whose order matters. A set, a dict and a data frame do not yield theirs in order."""
    if isinstance(values, list | tuple):
        return list(values)
    if isinstance(values, set | frozenset | Mapping) or is_frame(values):
        raise InputError(f"{what} must be a list, whose order is clear, and not a {type(values).__name__}")
    return as_list(values, what)


def labelled_entries(values: Any, what: str) -> list[tuple[Any, Any]] | None:
    """Return the pairs (label, value) of a dict or a pandas series, and None for values without labels."""
    if is_frame(values):
        raise InputError(f"{what} cannot be a data frame; pass one of its columns, with the labels as its index")
    return list(values.items()) if isinstance(values, Mapping) or hasattr(values, "iloc") else None


def has_default_labels(values: Any) -> bool:
    """Say whether this is a series with the labels 0, 1, 2, ... that pandas gives by default, in any order."""
    return hasattr(values, "iloc") and values.ndim == 1 and set(values.index) == set(range(len(values)))


def by_name(values: Any, names: Sequence[Hashable], what: str, kind: str) -> list[Any]:
    """List a value for each of `names`, which are of one `kind`, such as "event".

    Labels are matched as text, and must be just these names. Values without labels are taken in their order.
    """
    entries, wanted = labelled_entries(values, what), dict.fromkeys(map(str, names))
    if has_default_labels(values) and set(map(str, values.index)) != set(wanted):
        entries, values = None, values.sort_index()
    if entries is None:
        if len(listed := in_order(values, what)) != len(names):
            raise InputError(f"{what} must be one value for each of the {len(names):,} {kind}s, not {len(listed):,}")
        return listed
    named: dict[str, Any] = {}
    for label, value in entries:
        if str(label) not in wanted:
            raise InputError(f'{what} name "{label}", which is not one of the {kind}s {listing(wanted)}')
        if str(label) in named:
            raise InputError(f'{what} name the {kind} "{label}" twice')
        named[str(label)] = value
    if missing := [name for name in wanted if name not in named]:
        raise InputError(f'{what} give nothing for the {kind} "{missing[0]}"')
    return [named[str(name)] for name in names]


def seed_from(rng: Any) -> int:
    """Take a seed, a numpy generator or None. Return a seed that repeats the run, and that JSON holds."""
    if rng is None:
        return secrets.randbits(32)
    return int(rng.integers(2**53)) if hasattr(rng, "integers") else whole_number(rng, "the seed", 0)
