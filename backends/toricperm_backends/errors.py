"""The errors that toricperm raises on purpose. Each message is a sentence for the user."""

from typing import Any

INTERRUPTED = "the run was interrupted"


class ToricpermError(Exception):
    """The base of every deliberate error."""


class InputError(ToricpermError, ValueError):
    """The input is wrong or ambiguous (exit status 2)."""


class TooLarge(InputError):
    """The job is past a stated limit of size, and was refused before it began."""


class CouldNotFinish(ToricpermError, RuntimeError):
    """The input was valid, but the computation gave no answer (exit status 3)."""


class Unsupported(CouldNotFinish):
    """This backend is absent or cannot take this input; another might."""


class Stopped(CouldNotFinish):
    """A time limit, a memory limit or Ctrl-C ended the run. `partial` holds what was found, if anything."""

    def __init__(self, reason: str, partial: Any = None) -> None:
        super().__init__(reason)
        self.partial = partial

    @classmethod
    def after(cls, cause: BaseException, partial: Any) -> "Stopped":
        """Return the stop that an earlier one, or Ctrl-C, amounts to, with a new partial result."""
        return cls(str(cause) if isinstance(cause, Stopped) else INTERRUPTED, partial)
