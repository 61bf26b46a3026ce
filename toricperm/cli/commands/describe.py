"""`toricperm describe`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from toricperm.cli import fit_arguments as given
from toricperm.cli.options import Json, Timeout
from toricperm.cli.saving import Output, check_output
from toricperm.errors import InputError


@given.with_shared_options
def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=given.FILE_HELP)],
    rankings: given.Rankings,
    timeout: Timeout = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Summarise a file of rankings: mean ranks, pairs, places, uniformity and the spectrum."""
    if rankings.poset:
        raise InputError("--poset constrains a model, and describe fits none")
    check_output(output, file)
    ballots = rankings.read(file)[0]
    from toricperm.inference.description import describe

    description = describe(ballots, timeout=timeout)
    print(json.dumps(description.to_dict(), allow_nan=False) if as_json else description)
    if output:
        description.save(output)
