"""What theory says of a model's Markov basis."""

from collections.abc import Callable
from dataclasses import dataclass

from toricperm_backends.budget import Budget
from toricperm_backends.interface import Generators


@dataclass(frozen=True)
class KnownResults:
    """`closed_form` writes a complete basis down. No minimal generator has a degree above `degree_bound`.

    The backend `auto` uses both, and quotes the closed form's grounds or `degree_grounds`.
    """

    closed_form: Callable[[Budget], Generators] | None = None
    degree_bound: int | None = None
    degree_grounds: str = ""
