"""`toricperm fit`."""

import json
from typing import Annotated

import typer

from toricperm.cli import fit_arguments as given
from toricperm.cli.options import Timeout

Method = Annotated[
    str | None, typer.Option("--method", metavar="NAME", help="newton or ips; for plackett-luce, newton, mm or em.")
]


@given.with_shared_options
def command(
    fitting: given.Fitting,
    rankings: given.Rankings,
    method: Method = None,
    timeout: Timeout = None,
    output: given.Output = None,
    as_json: given.Json = False,
) -> None:
    """Fit a model to a file of rankings, or a matrix to counts."""
    given.check_output(output, fitting.file, rankings.poset, fitting.matrix, fitting.counts)
    fitted = fitting.fit(rankings, method, timeout)
    print(json.dumps(fitted.to_dict(), allow_nan=False) if as_json else fitted)
    if output:
        fitted.save(output)
