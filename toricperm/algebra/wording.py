"""Counts in words."""

from decimal import Decimal


def format_count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"{Decimal(count):.2e}"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{format_count(count)} {singular if count == 1 else plural or singular + 's'}"
