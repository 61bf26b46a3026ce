"""Counts, lists and long texts, as messages and summaries word them."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from toricperm._core.display import ROWS_SHOWN


def format_count(count: int) -> str:
    """Write a count in full, or as a power of ten where it is too long to read."""
    return f"{count:,}" if count < 10**15 else f"{Decimal(count):.2e}"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """Write a count with its noun, as in "1 move" and "2 moves"."""
    return f"{format_count(count)} {singular if count == 1 else plural or singular + 's'}"


def listing(names: Iterable[Any]) -> str:
    """Join the first names with commas, and count the rest."""
    names = list(names)
    more = f" and {len(names) - ROWS_SHOWN:,} more" if len(names) > ROWS_SHOWN else ""
    return ", ".join(map(str, names[:ROWS_SHOWN])) + more


def shortened(text: str, width: int = 160) -> str:
    """Cut a text to `width` characters, and mark the cut with dots."""
    return text if len(text) <= width else text[: width - 3] + "..."
