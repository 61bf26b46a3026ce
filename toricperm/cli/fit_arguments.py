"""The arguments that `describe`, `fit`, `compare` and `test` share, and the step from them to ballots and a fit."""

import csv
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from toricperm.cli.options import ALL_MODELS
from toricperm.errors import InputError

if TYPE_CHECKING:
    from toricperm.combinatorics.posets.poset import Poset
    from toricperm.data.ballots import Ballots
    from toricperm.inference.fit import Fit
    from toricperm.inference.groups.comparison import GroupComparison

FILE_HELP = "Rankings: a CSV, Excel, PrefLib or BLT file."
COUNT_HELP = "The column that says how often each row was seen, or none."
_RANGE = re.compile(r"(\d{1,9}) *(?:(?:-|\u2013|\.\.|:) *(\d{1,9}))?")

File = Annotated[Path | None, typer.Argument(metavar="[FILE]", help=FILE_HELP)]
Model = Annotated[str | None, typer.Option("--model", metavar="MODEL", help=f"{ALL_MODELS}.")]
SearchOrder = Annotated[bool, typer.Option("--search-order", help="Find the best order of the items for bi-L or bi-S.")]
Components = Annotated[
    str | None,
    typer.Option("--components", metavar="K", help="Fit a mixture of K blocs; or of each K in a range such as 1-4."),
]
Prior = Annotated[
    float | None,
    typer.Option(
        "--prior", metavar="STRENGTH", help="Penalise plackett-luce, so that it has an estimate; 0.5 is usual."
    ),
]
StartSeed = Annotated[
    int | None, typer.Option("--seed", metavar="S", help="The seed of a mixture's starts; by default 0.")
]
MatrixFile = Annotated[
    Path | None, typer.Option("--matrix", metavar="MATRIX_FILE", help="Fit the toric model of this matrix.")
]
CountsFile = Annotated[
    Path | None, typer.Option("--counts", metavar="COUNTS_FILE", help="A count for each column of the matrix.")
]


def component_counts(text: str | None) -> Iterator[int] | None:
    """Read a number, a range such as 1-4, or several of those with commas between them."""
    if text is None:
        return None
    parts = [_RANGE.fullmatch(part.strip()) for part in text.split(",")]
    ranges = [part and range(int(part[1]), int(part[2] or part[1]) + 1) for part in parts]
    if not all(ranges):
        raise InputError(f'--components takes a number such as 2, or a rising range such as 1-4, not "{text}"')
    return (count for each in ranges for count in each or ())


def names_in(text: str | None) -> list[str] | None:
    """Split at commas. A name that holds one goes in double quotes."""
    return None if text is None else [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Reading rankings")


@dataclass(frozen=True)
class Rankings:
    """The options that say how to read a file of rankings."""

    read_as: Annotated[
        str | None,
        _option(
            "--as",
            "orderings|rankings",
            "Whether a row of numbers lists items from first to last, or gives each item's place.",
        ),
    ] = None
    partial: Annotated[
        str | None,
        _option("--partial", "top-k|subset", "Whether the items left off a ballot rank lower, or were absent."),
    ] = None
    columns: Annotated[
        str | None, _option("--columns", "NAME,...", "The columns that hold the ballots, by name, number or pattern.")
    ] = None
    count: Annotated[str | None, _option("--count", "COLUMN", COUNT_HELP)] = None
    weight: Annotated[
        str | None, _option("--weight", "COLUMN", "The column of survey weights, for estimates and not for tests.")
    ] = None
    by: Annotated[str | None, _option("--by", "COLUMN", "The column of groups, which fit and test compare.")] = None
    spoilt: Annotated[
        str | None,
        _option(
            "--spoilt", "skip|stop|drop", "At a gap, repeat or overvote: read on, end the ballot, or leave it out."
        ),
    ] = None
    items: Annotated[
        str | None, _option("--items", "A,B,...", "All the items, in the order that bi-L and bi-S use.")
    ] = None
    drop: Annotated[str | None, _option("--drop", "A,B,...", "Strike these items from the ballots.")] = None
    pool: Annotated[str | None, _option("--pool", "A,B,...", "Merge these items into one, called Other.")] = None
    keep: Annotated[int | None, _option("--keep", "K", "Pool all but the K items with the most first places.")] = None
    complete_only: Annotated[bool, _option("--complete-only", None, "Leave out partial and tied ballots.")] = False
    poset: Annotated[
        Path | None, _option("--poset", "FILE", "Allow only the orderings that respect this poset on the items.")
    ] = None

    def read(self, file: Path) -> "tuple[Ballots, Poset | None]":
        """Return the ballots, and the constraints on their items."""
        from toricperm.data.readers.posets import read_poset
        from toricperm.data.readers.rankings import read_rankings

        words: dict[str, Any] = {"read_as": self.read_as, "partial": self.partial, "spoilt": self.spoilt}
        ballots = read_rankings(
            file,
            items=names_in(self.items),
            drop=names_in(self.drop) or (),
            complete_only=self.complete_only,
            columns=names_in(self.columns),
            count=self.count,
            by=self.by,
            weight=self.weight,
            **{name: word and word.lower() for name, word in words.items()},
        )
        if self.pool is not None or self.keep is not None:
            ballots = ballots.pooled(names_in(self.pool), keep=self.keep)
        return ballots, read_poset(self.poset, ballots.items) if self.poset else None


@dataclass(frozen=True)
class Fitting:
    """The arguments that say what to fit: a file and a model, or a matrix and counts."""

    file: File = None
    model: Model = None
    search_order: SearchOrder = False
    components: Components = None
    prior: Prior = None
    matrix: MatrixFile = None
    counts: CountsFile = None

    def inputs(self, rankings: Rankings) -> list[Path | None]:
        return [self.file, self.matrix, self.counts, rankings.poset]

    def fit(
        self,
        rankings: Rankings,
        method: str | None,
        timeout: float | None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> "Fit | GroupComparison":
        if self.matrix or self.counts:
            if any((self.file, self.model, self.search_order, self.components, self.prior, rankings != Rankings())):
                raise InputError("--matrix and --counts take the place of FILE, --model and the options for rankings")
            if not (self.matrix and self.counts):
                raise InputError("--matrix and --counts go together")
            from toricperm.data.readers.matrices import read_matrix_and_counts
            from toricperm.inference.fit import fit

            return fit(*read_matrix_and_counts(self.matrix, self.counts), method=method, timeout=timeout)
        if not (self.file and self.model):
            raise InputError("give a FILE of rankings and --model MODEL, or else --matrix and --counts")
        ballots, poset = rankings.read(self.file)
        options: dict[str, Any] = {"method": method, "search_order": self.search_order, "poset": poset, "rng": seed}
        options |= {"components": component_counts(self.components), "prior": self.prior}
        if len(ballots.groups) > 1:
            from toricperm.inference.groups.comparison import compare_groups

            return compare_groups(self.model, ballots, **options, threads=threads, timeout=timeout)
        from toricperm.inference.fit import fit

        return fit(self.model, ballots, **options, threads=threads, timeout=timeout)


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of a command's `Rankings` and `Fitting` as options of the command itself."""
    own = inspect.signature(command).parameters
    groups = {name: own[name].annotation for name in own if own[name].annotation in (Rankings, Fitting)}
    shared = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**given: Any) -> None:
        built = {name: group(**{field: given.pop(field) for field in shared[name]}) for name, group in groups.items()}
        command(**given, **built)

    flat = [parameter for name in own for parameter in (shared[name].values() if name in shared else [own[name]])]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
