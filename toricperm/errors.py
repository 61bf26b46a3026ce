"""The errors that toricperm raises on purpose."""

from toricperm_backends.errors import CouldNotFinish, InputError, Stopped, TooLarge, ToricpermError, Unsupported

__all__ = ["CouldNotFinish", "InputError", "Stopped", "TooLarge", "ToricpermError", "Unsupported"]
