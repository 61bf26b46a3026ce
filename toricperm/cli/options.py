"""Options that several commands share, and the arguments MODEL N."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from toricperm.models.rankings.path_model import PathModel

# In a help text, these stand for the names in the registry, which is loaded only if the help is shown.
TORIC_MODELS, ALL_MODELS = "{toric models}", "{all models}"

Backend = Annotated[str, typer.Option("--backend", metavar="NAME", help="auto, native, 4ti2, macaulay2 or sympy.")]
Threads = Annotated[int | None, typer.Option("--threads", metavar="K", help="Threads to use; by default all cores.")]
Timeout = Annotated[float | None, typer.Option("--timeout", metavar="SECONDS", help="Stop after this long.")]
Memory = Annotated[
    str | None,
    typer.Option("--memory", metavar="SIZE", help="Stop at this much memory, such as 4GB; by default 60% of all."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
PosetFile = Annotated[
    Path | None,
    typer.Option("--poset", metavar="FILE", help="Keep only the orderings that respect this poset on 1..N."),
]


def with_model_names(text: str) -> str:
    if TORIC_MODELS not in text and ALL_MODELS not in text:
        return text
    from toricperm.models.rankings.registry import model_classes, toric_names

    for mark, (*others, last) in ((TORIC_MODELS, toric_names()), (ALL_MODELS, tuple(model_classes()))):
        text = text.replace(mark, f"{', '.join(others)} or {last}")
    return text


class Command(TyperCommand):
    """A command whose help names the models."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        parameters: list[Any] = self.params
        for parameter in parameters:
            parameter.help = parameter.help and with_model_names(parameter.help)
        super().format_help(ctx, formatter)


def time_left(timeout: float | None, started: float) -> float | None:
    """Return what remains of --timeout for a command's next step. `started` is from `time.monotonic`."""
    return timeout and max(round(timeout - (time.monotonic() - started), 1), 0.1)


def named_model(name: str, n: int, poset: Path | None) -> PathModel:
    from toricperm.models.rankings.registry import model

    free = model(name, n)
    if poset is None:
        return free
    from toricperm.data.readers.posets import read_poset

    return model(name, n, poset=read_poset(poset))
