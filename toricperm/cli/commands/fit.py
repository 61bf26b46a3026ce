"""`toricperm fit`."""

import json
from typing import Annotated

import typer

from toricperm.cli import fit_arguments as given
from toricperm.cli.options import Json, Threads, Timeout
from toricperm.cli.saving import Output, check_output

Method = Annotated[
    str | None, typer.Option("--method", metavar="NAME", help="newton or ips; for plackett-luce, newton, mm or em.")
]


@given.with_shared_options
def command(
    fitting: given.Fitting,
    rankings: given.Rankings,
    method: Method = None,
    seed: given.StartSeed = None,
    threads: Threads = None,
    timeout: Timeout = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Fit a model to a file of rankings or to each group in it, or a matrix to counts."""
    check_output(output, *fitting.inputs(rankings))
    fitted = fitting.fit(rankings, method, timeout, seed, threads)
    print(json.dumps(fitted.to_dict(), allow_nan=False) if as_json else fitted)
    if output:
        fitted.save(output)
