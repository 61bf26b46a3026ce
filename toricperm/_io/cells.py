"""What the cells of a table say: numbers, counts, and the words that head or end a column."""

import re
from decimal import Decimal
from unicodedata import normalize

from toricperm._core.wording import shortened
from toricperm.errors import InputError

MAX_COUNT = 10**12
MAX_DIGITS = 4300  # Python refuses to convert a longer integer to or from text.

MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "\u2013", "\u2014", ".", "?"})
COUNT_NAME = re.compile(r"counts?|freq|frequency|frequencies", re.IGNORECASE)
TOTAL_NAME = re.compile(r"(grand )?(totals?|sum|all):?", re.IGNORECASE)
ROW_LABEL_NAME = re.compile(r"(.*[ _.])?id|#|no\.?|index|row|unnamed: \d+", re.IGNORECASE)

_NUMBER = re.compile(r"[-+\u2212]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_GROUPED = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([., '\u2019\xa0\u202f]\d{3})+")


def usual_spelling(name: str) -> str:
    """Spell alike what looks alike: an accent in one character or two, and any kind of space."""
    return " ".join(normalize("NFC", name).split())


def _decimal_text(cell: str) -> str:
    return cell.replace("\u2212", "-").replace(",", ".")


def number(cell: str) -> float | None:
    """Return the value of a cell, which may have a decimal comma, or None if it is no number."""
    return float(_decimal_text(cell)) if _NUMBER.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether a cell was meant as a number, even one with separators between its thousands."""
    return bool(_NUMBER.fullmatch(cell) or _GROUPED.fullmatch(cell))


def integer(cell: str) -> int:
    """Take 7, 7.0 or 7.00e+00, but no spelling that hides digits or has two readings."""
    if len(cell) > MAX_DIGITS:
        raise InputError(f'"{shortened(cell, 40)}" is past the limit of {MAX_DIGITS:,} digits')
    if _GROUPED.fullmatch(cell):
        raise InputError(f'"{cell}" may hold a decimal or a thousands separator; write digits only')
    value = Decimal(_decimal_text(cell)) if _NUMBER.fullmatch(cell) else None
    if value is None or value != value.to_integral_value():
        raise InputError(f'"{shortened(cell, 40)}" is not an integer')
    if value and int(value.as_tuple().exponent) > 0:
        raise InputError(f'"{cell}" may have been rounded; write all its digits')
    return int(value)


def count(cell: str) -> int:
    """Read how often something was seen. A count has no decimals, so 1,500 is fifteen hundred."""
    if not cell:
        raise InputError("the count is missing")
    if _GROUPED.fullmatch(cell):
        if cell.count(".") == 1:
            raise InputError(f'the point in the count "{cell}" may mark thousands or decimals; remove it')
        cell = cell[0] + re.sub(r"\D", "", cell[1:])
    value = number(cell)
    if value is not None and value < 0:
        raise InputError(f"the count {cell} is negative")
    if value is not None and value > MAX_COUNT:
        raise InputError(f"the count {shortened(cell, 40)} is past the limit of {MAX_COUNT:,}")
    if value is None or not value.is_integer():
        raise InputError(f'the count "{shortened(cell, 40)}" is not a whole number')
    return int(value)
