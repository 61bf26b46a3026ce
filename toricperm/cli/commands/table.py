"""`toricperm table`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from toricperm.cli.fit_arguments import COUNT_HELP, names_in
from toricperm.cli.options import Json, Memory, Threads, Timeout
from toricperm.cli.saving import Output, check_output
from toricperm.errors import InputError

_PICTURES = (".png", ".svg", ".pdf")


def _option(name: str, metavar: str | None, help: str, panel: str | None = None) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


def _reading(name: str, metavar: str | None, help: str) -> Any:
    return _option(name, metavar, help, "Reading the table")


File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A crosstab, a long table with counts, or a row for each case.")
]
Model = Annotated[
    str | None,
    _option(
        "--model",
        "FORMULA",
        'Such as "A*B + B*C"; or independence (the default), symmetry, quasi-symmetry or quasi-independence.',
    ),
]
Zeros = Annotated[
    list[str] | None,
    _option("--zero", "LEVEL,...", "A cell that cannot occur, or diagonal. Repeat it for more; * is any level."),
]
Statistic = Annotated[
    str | None,
    _option("--statistic", "NAME", "probability (Fisher's, the default for two factors), deviance or pearson."),
]
Against = Annotated[str | None, _option("--against", "FORMULA", "Use the likelihood ratio against this larger model.")]
CountTables = Annotated[bool, _option("--count-tables", None, "Count the tables that have the same margins.")]
Samples = Annotated[int | None, _option("--samples", "K", "Tables to draw, where the p-value needs any.")]
Seed = Annotated[int | None, _option("--seed", "S", "Repeat the test that has this seed.")]
Method = Annotated[
    str | None, _option("--method", "NAME", "network, enumeration, independent-draws, markov-chain or besag-clifford.")
]
Plot = Annotated[Path | None, _option("--plot", "FILE", "Also save a mosaic plot, as .png, .svg or .pdf.")]
Columns = Annotated[str | None, _reading("--columns", "NAME,...", "The factors, or a crosstab's columns of counts.")]
Count = Annotated[str | None, _reading("--count", "COLUMN", COUNT_HELP)]
Layout = Annotated[str | None, _reading("--layout", "crosstab|long|cases", "How the table is laid out.")]
Header = Annotated[bool | None, _reading("--header/--no-header", None, "Whether the first line names the columns.")]
Totals = Annotated[
    bool | None, _reading("--totals/--no-totals", None, "Whether a row or column that sums the others holds totals.")
]


def command(
    file: File,
    model: Model = None,
    zeros: Zeros = None,
    statistic: Statistic = None,
    against: Against = None,
    count_tables: CountTables = False,
    samples: Samples = None,
    seed: Seed = None,
    method: Method = None,
    columns: Columns = None,
    count: Count = None,
    layout: Layout = None,
    header: Header = None,
    totals: Totals = None,
    threads: Threads = None,
    timeout: Timeout = None,
    memory: Memory = None,
    plot: Plot = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Fit a log-linear model to a contingency table, and test it exactly."""
    import io

    from toricperm._core.limits import limited
    from toricperm._io.output import require_writable, write_atomically
    from toricperm.data.readers.contingency.reader import Reading
    from toricperm.inference.table_analysis import analyse, table_and_models

    check_output(output, file)
    if plot:
        if plot.suffix.lower() not in _PICTURES:
            raise InputError(f"{plot} names no format of a plot; end it in {', '.join(_PICTURES)}")
        require_writable(plot, [file])
    cells = [zero if zero.strip().lower() == "diagonal" else names_in(zero) for zero in zeros or ()]
    with limited(threads=threads, timeout=timeout, memory=memory) as budget:
        models = table_and_models(
            file, Reading(names_in(columns), count, layout, header, totals), model, against, cells
        )
        result = analyse(*models, statistic, count_tables, samples, seed, method, budget)
    print(json.dumps(result.to_dict(), allow_nan=False) if as_json else result)
    if output:
        result.save(output)
    if plot:
        result.plot().savefig(picture := io.BytesIO(), format=plot.suffix[1:].lower(), dpi=150)
        write_atomically(plot.expanduser(), [picture.getvalue()])
