"""Opens any result that was saved as a .tpz file."""

from importlib import import_module
from typing import TypeVar, overload

from toricperm._core.types import FilePath
from toricperm._io.archive import read_archive
from toricperm.errors import InputError

Result = TypeVar("Result")

# Importing a module registers the classes in it that can be saved.
_MODULES = (
    "algebra.bases.files",
    "algebra.bases.integer_program",
    "algebra.degrees.bound",
    "algebra.likelihood.rational_mle",
    "algebra.polyhedra.diophantine",
    "algebra.polyhedra.normality",
    "inference.cbn.result",
    "inference.comparison",
    "inference.exact.result",
    "inference.description",
    "inference.groups.comparison",
    "inference.table_analysis",
    "estimation.mallows",
    "estimation.toric.seen_sets",
    "estimation.plackett_luce.law",
    "models.atlas.meetings",
    "models.bayesian_network",
    "models.hierarchical",
    "models.inversions",
    "models.tables",
)


@overload
def load(path: FilePath, kind: type[Result]) -> Result: ...
@overload
def load(path: FilePath) -> object: ...
def load(path: FilePath, kind: type = object) -> object:
    """Open a basis, description, fit, comparison, test or network that was saved as a ``.tpz`` file.

    The file holds only numbers and text, so opening it runs no code.

    Parameters
    ----------
    path : str or Path
        The file.
    kind : type, optional
        The class that is expected, such as `Fit`. It tells editors and type checkers what comes back.

    Returns
    -------
    object
        The result, as it was saved.

    Raises
    ------
    InputError
        If the file is damaged, comes from a newer toricperm, or holds another kind of result.

    Examples
    --------
    >>> import toricperm as tp
    >>> path = tp.fit("S", "examples/simulated_election.csv").save("election.tpz")
    >>> tp.load(path, tp.Fit).df
    93
    """
    for module in _MODULES:
        import_module(f"toricperm.{module}")
    result = read_archive(path)
    if not isinstance(result, kind):
        raise InputError(f"{path} holds a {type(result).__name__}, not a {kind.__name__}")
    return result
