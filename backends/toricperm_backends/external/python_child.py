"""Calls made in a child process, since nothing else can stop sympy or a long call into FLINT."""

import os
import pickle
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from toricperm_backends.budget import Budget
from toricperm_backends.errors import ToricpermError
from toricperm_backends.external import process

if TYPE_CHECKING:
    from toricperm_backends.sparse_rows import SparseRows

Result = TypeVar("Result")
# Up to this many columns, exact linear algebra takes no longer than starting a child would.
QUICK_WIDTH = 150


def call(name: str, module: str, function: str, arguments: Sequence[Any], budget: Budget) -> Any:
    """Return what a function of `module` returns. Only the child imports that module."""
    search_path = os.pathsep.join(map(os.path.abspath, sys.path))
    with process.workspace() as folder:
        (folder / "job").write_bytes(pickle.dumps((module, function, arguments)))
        process.run(name, [sys.executable, "-P", "-m", __name__], folder, budget, {"PYTHONPATH": search_path})
        answer = pickle.loads((folder / "answer").read_bytes())
    if isinstance(answer, ToricpermError):
        raise answer
    return answer


def stoppably(function: Callable[["SparseRows"], Result], matrix: "SparseRows", budget: Budget) -> Result:
    """Apply a module's function to a matrix, in a child if that could take long."""
    if matrix.width <= QUICK_WIDTH:
        return function(matrix)
    return call("kernel basis", function.__module__, function.__name__, [matrix], budget)


def _answer() -> Any:
    module, function, arguments = pickle.loads(Path("job").read_bytes())
    try:
        return getattr(import_module(module), function)(*arguments)
    except ToricpermError as error:
        return error


if __name__ == "__main__":
    Path("answer").write_bytes(pickle.dumps(_answer()))
