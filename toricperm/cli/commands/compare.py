"""`toricperm compare`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toricperm._core.display import plain_text
from toricperm.cli import fit_arguments as given
from toricperm.cli.options import Json, Timeout
from toricperm.cli.saving import Output, check_output, save_finished, save_stopped
from toricperm.errors import CouldNotFinish, Stopped

if TYPE_CHECKING:
    from toricperm.inference.comparison import Comparison

Models = Annotated[str | None, typer.Option("--models", metavar="L,S,...", help="Fit only these models.")]
SearchOrder = Annotated[
    bool | None,
    typer.Option(
        "--search-order/--no-search-order",
        help="Also fit bi-L and bi-S in their best order; by default up to 10 items (8 for partial ballots).",
        show_default=False,
    ),
]


def _show(comparison: "Comparison", as_json: bool) -> None:
    print(json.dumps(comparison.to_list(), allow_nan=False) if as_json else comparison)
    if as_json:
        for note in comparison.omitted:
            print(f"toricperm: {plain_text(note)}", file=sys.stderr)


@given.with_shared_options
def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=given.FILE_HELP)],
    rankings: given.Rankings,
    models: Models = None,
    search_order: SearchOrder = None,
    components: given.Components = None,
    prior: given.Prior = None,
    seed: given.StartSeed = None,
    timeout: Timeout = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Fit all the ranking models to a file of rankings, and compare them."""
    check_output(output, file, rankings.poset)
    ballots, constraints = rankings.read(file)
    from toricperm.inference.comparison import compare

    try:
        comparison = compare(
            ballots,
            given.names_in(models),
            search_order=search_order,
            poset=constraints,
            components=given.component_counts(components),
            prior=prior,
            rng=seed,
            timeout=timeout,
        )
    except Stopped as stop:
        if stop.partial is not None:
            _show(stop.partial, as_json)
            save_stopped(stop.partial.save, output, stop)
        raise
    _show(comparison, as_json)
    save_finished(comparison.save, output)
    if comparison.failed:
        raise CouldNotFinish(f"the fit of {', '.join(comparison.failed)} did not finish")
