"""What the cells of a table say: numbers, counts, places, and the words that head or end a column."""

import re
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache
from unicodedata import normalize

from toricperm._core.wording import shortened
from toricperm.errors import InputError

MAX_COUNT = 10**12
MAX_DIGITS = 4300  # Python refuses to convert a longer integer to or from text.
LAST = 10**6  # The place that a column called "last" has.

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\u2013", "\u2014", ".", "?"})
BITS = {"true": 1, "false": 0, "1": 1, "0": 0}
FAILED_CELL = re.compile(r"-?inf|#(N/A|[A-Z/0]+[!?])", re.IGNORECASE)
_MARK = re.compile(r"(over|under)[_-]?vote[ds]?|skipped")

# A header's words only confirm a role that the cells below it allow.
COUNT_NAME = re.compile(r"counts?|freq|frequency|frequencies", re.IGNORECASE)
LIKELY_COUNT = re.compile(r"n|votes|voters|ballots|multiplicity|counts?|freq", re.IGNORECASE)
PERHAPS_COUNT = re.compile(
    rf"{LIKELY_COUNT.pattern}|frequenc(y|ies)|weights?|num(ber)?|total|times|.*\bcount\b.*", re.I
)
TOTAL_NAME = re.compile(r"(grand )?(totals?|sum|all):?", re.IGNORECASE)
LABEL_NAME = re.compile(
    r"(.*[ _.])?(id|name)|(?-i:.*[a-z]I[Dd])|index|no\.|timestamp|e-?mail( address)?|(row|voter|ballot|respondent|"
    r"participant|judge|subject|race|sample|patient|case|tumou?r|isolate|cast vote record|precinct|ward|district|"
    r"ballot style)[ _.]?(id|no\.?|number)?",
    re.IGNORECASE,
)

_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh"]
_ORDINALS += ["twelfth", *(f"{stem}teenth" for stem in ("thir", "four", "fif", "six", "seven", "eigh", "nine"))]
_ORDINALS += ["twentieth"]
_NTH = rf"(?<![^\W_])(\d{{1,6}}(?=st|nd|rd|th)|{'|'.join(_ORDINALS)})(?:st|nd|rd|th)?"
_NOUN = r"(?:place|position|pos|choice|rank|preference|pref)"
_PLACE = re.compile(rf"{_NTH}[ _-]*{_NOUN}(?![^\W_])|(?<![^\W_]){_NOUN}[ _.#-]*(\d{{1,6}})(?![^\W_])", re.IGNORECASE)
_BARE_PLACE = re.compile(rf"{_NTH}(?![^\W_])", re.IGNORECASE)
_REMARK = re.compile(r" ?\(.*\)| [-=\u2013] [^\W\d].*")
_NUMBER = re.compile(r"[-+\u2212]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_GROUPED = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([., '\u2019\xa0\u202f]\d{3})+")


class Kind(IntEnum):
    """What a cell holds. A mark such as "undervote" is blank, and an ordinal is "2nd" or "First choice"."""

    BLANK = 0
    NUMBER = 1
    ORDINAL = 2
    WORD = 3


@lru_cache(maxsize=2**14)
def kind(cell: str) -> Kind:
    if cell.removeprefix("-").isdecimal():
        return Kind.NUMBER
    if cell.casefold() in MISSING or mark(cell):
        return Kind.BLANK
    if is_number(_REMARK.sub("", cell)):
        return Kind.NUMBER
    return Kind.WORD if place(cell) is None else Kind.ORDINAL


def mark(cell: str) -> str | None:
    """Return "overvote" or "undervote" if a cell of a cast vote record is such a mark, however it is spelled."""
    return f"{match[1] or 'under'}vote" if (match := _MARK.fullmatch(loose_spelling(cell))) else None


def place_named(text: str) -> tuple[int, str] | None:
    """Return the place that a text such as "Mayor 2nd choice" or "rank_3" names, and the rest of the text."""
    if end := re.fullmatch(f"(winner)|loser|last(?: {_NOUN})?", text, re.IGNORECASE):
        return 1 if end[1] else LAST, ""
    if not (found := [*_PLACE.finditer(text)] or [*_BARE_PLACE.finditer(text)]):
        return None
    word = found[-1][found[-1].lastindex or 0].casefold()
    rest = text[: found[-1].start()] + text[found[-1].end() :]
    return _ORDINALS.index(word) + 1 if word in _ORDINALS else int(word), rest


@lru_cache(maxsize=2**14)
def place(cell: str) -> float | None:
    """Return the place that a cell such as "2", "2nd", "Second choice" or "1 (best)" gives."""
    named = place_named(cell := _REMARK.sub("", cell))
    if named and not named[1] and named[0] != LAST:
        return named[0]
    # Qualtrics writes -99 for a question that was seen but not answered.
    return None if cell == "-99" or len(cell) > 100 else number(cell)


def usual_spelling(name: str) -> str:
    """Spell alike what looks alike: an accent in one character or two, and any kind of space."""
    return " ".join(normalize("NFC", name).split())


def loose_spelling(name: str) -> str:
    """Spell alike what may be the same name typed carelessly."""
    return "".join(normalize("NFKC", name).casefold().split()).strip(".")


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
    if cell.removeprefix("-").isdecimal():
        return int(cell)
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
