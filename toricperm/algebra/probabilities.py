"""Probabilities as a user gives them: exact if all are rational, and floats otherwise."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from math import exp, fsum, gcd, isfinite, log, prod
from numbers import Rational, Real
from typing import Any

from toricperm.errors import InputError
from toricperm_backends.budget import require_memory

Probability = Any
TOLERANCE = 1e-9


def _number(value: Any) -> Probability:
    try:
        if isinstance(value, Rational):
            return Fraction(int(value.numerator), int(value.denominator))
        if isinstance(value, str | Decimal):
            return Fraction(value)
        if isinstance(value, Real) and isfinite(value):
            return float(value)
    except (ValueError, ArithmeticError):
        pass
    raise InputError(f"{value!r} is not a probability")


def normalised(weights: Iterable[Any]) -> list[Probability]:
    """Scale non-negative weights to add up to 1. Rationals, decimals and text like "1/3" stay exact."""
    numbers = [_number(weight) for weight in weights]
    if (least := min(numbers, default=0)) < 0:
        raise InputError(f"a probability cannot be negative, but one is {least}")
    if not any(numbers):
        raise InputError("a distribution needs an outcome with positive probability")
    if not is_exact(numbers):
        largest = max(numbers)
        numbers = [float(number / largest) for number in numbers]
    total = sum(filter(None, numbers))
    return [number / total if number else number for number in numbers]


def is_exact(numbers: Iterable[Probability]) -> bool:
    return not any(isinstance(number, float) for number in numbers)


def logarithm(number: Probability) -> float:
    """Return the logarithm, even of a fraction that is too small for a float."""
    return log(number) if isinstance(number, float) else log(number.numerator) - log(number.denominator)


def product_is_one(bases: Sequence[Probability], exponents: Sequence[int], tolerance: float = TOLERANCE) -> bool:
    """Say whether a product of powers of positive numbers is 1; floats may each be off by `tolerance`.

    No power is taken, since exponents may be huge: bases are split by their common divisors until they are
    coprime.
    """
    powers = list(zip(bases, exponents, strict=True))
    if not is_exact(bases):
        return abs(fsum(power * log(base) for base, power in powers)) <= tolerance * sum(map(abs, exponents))
    waiting = [(base.numerator, power) for base, power in powers]
    waiting += [(base.denominator, -power) for base, power in powers]
    coprime: dict[int, int] = {}
    while waiting:
        base, power = waiting.pop()
        if base == 1 or power == 0:
            continue
        if (other := next((known for known in coprime if gcd(known, base) > 1), None)) is None:
            coprime[base] = power
            continue
        common, other_power = gcd(base, other), coprime.pop(other)
        waiting += [(base // common, power), (other // common, other_power), (common, power + other_power)]
    return not coprime


def power_product(bases: Sequence[Probability], exponents: Sequence[int], root: int) -> Any:
    """Return the `root`-th root of a product of powers: a float, a fraction, or else a sympy radical."""
    common = gcd(root, *exponents)
    powers = [(base, power // common) for base, power in zip(bases, exponents, strict=True) if power]
    root //= common
    if not is_exact(bases):
        return exp(fsum(power / root * log(base) for base, power in powers))
    bits = sum(abs(power) * (base.numerator * base.denominator).bit_length() for base, power in powers)
    require_memory(bits, f"a parameter of {bits:,} bits")
    radicand = prod((base**power for base, power in powers), start=Fraction(1))
    if root == 1:
        return radicand
    import sympy

    roots = [sympy.integer_nthroot(part, root) for part in radicand.as_integer_ratio()]
    if all(exact for _, exact in roots):
        return Fraction(int(roots[0][0]), int(roots[1][0]))
    return sympy.Pow(sympy.Rational(radicand), sympy.Rational(1, root), evaluate=False)
