"""The errors that toricperm raises on purpose. Each message is a sentence for the user."""

from typing import Any

INTERRUPTED = "the run was interrupted"


class ToricpermError(Exception):
    """The base of every error that toricperm raises on purpose.

    Examples
    --------
    >>> import toricperm as tp
    >>> try:
    ...     tp.markov_basis([[1, 0.5]])
    ... except tp.ToricpermError as error:
    ...     print(error)
    the matrix must hold integers, but holds 0.5
    """


class InputError(ToricpermError, ValueError):
    """The input is wrong or ambiguous. The command line exits with status 2.

    Examples
    --------
    >>> import toricperm as tp
    >>> try:
    ...     tp.markov_basis([[1, 2], [3]])
    ... except tp.InputError as error:
    ...     print(error)
    the rows of the matrix differ in length
    """


class TooLarge(InputError):
    """The job is past a stated limit of size, and was refused before it began.

    Examples
    --------
    >>> import toricperm as tp
    >>> try:
    ...     tp.model("L", 30).markov_basis()
    ... except tp.TooLarge as error:
    ...     print("would need" in str(error))
    True
    """


class CouldNotFinish(ToricpermError, RuntimeError):
    """The input was valid, but the computation gave no answer. The command line exits with status 3.

    Examples
    --------
    >>> import toricperm as tp
    >>> try:
    ...     tp.model("bi-L", 5).markov_basis(timeout=0.01)
    ... except tp.CouldNotFinish as error:
    ...     print(error)
    the time limit of 0.01 s was reached
    """


class Unsupported(CouldNotFinish):
    """This backend is absent or cannot take this input; another might.

    Examples
    --------
    >>> import toricperm as tp
    >>> try:
    ...     tp.markov_basis([[1, 2**61]], backend="native")
    ... except tp.Unsupported as error:
    ...     print(error)
    the native engine works with integers below 2^60, and this matrix needs larger ones
    """


class Stopped(CouldNotFinish):
    """A time limit, a memory limit or Ctrl-C ended the run.

    Parameters
    ----------
    reason : str
        What ended it.
    partial : object, optional
        What the run had found.

    Attributes
    ----------
    partial : object
        What had finished: the moves of `markov_basis`, marked as incomplete, the fits of `compare`, the network and
        resamples of `learn_cbn`, or the cases of `reproduce`. It is None if there is nothing to keep.

    Examples
    --------
    >>> import toricperm as tp
    >>> try:
    ...     tp.model("bi-L", 5).markov_basis(timeout=0.5)
    ... except tp.Stopped as stop:
    ...     print(stop.partial is None or not stop.partial.complete)
    True
    """

    # The results that `partial` may hold are defined in the layers above this one.
    def __init__(self, reason: str, partial: object = None) -> None:
        super().__init__(reason)
        self.partial: Any = partial


def reason_for(stop: BaseException) -> str:
    """Return why a run ended, given the `Stopped` or the Ctrl-C that ended it."""
    return str(stop) if isinstance(stop, Stopped) else INTERRUPTED
