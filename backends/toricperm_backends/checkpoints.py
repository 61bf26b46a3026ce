"""Where a long run hands over what it has proved so far, so that a later one can go on from there."""

from collections.abc import Callable


class Checkpoints:
    """The keeper of one computation's progress. This one keeps nothing; a subclass writes files."""

    def concerning(self, matrix: object) -> "Checkpoints":
        """Return the keeper for a run on this matrix. Runs on other matrices, as steps of this one, get none."""
        return self

    def earlier(self) -> object:
        """Return the record, one of `native/records.py`, of a run that was stopped; or None."""
        return None

    def follow(self, record: Callable[[], object]) -> None:
        """Take what makes a record of the run from now on. It returns None if there is nothing new to keep."""

    def is_due(self) -> bool:
        return False

    def offer(self) -> None:
        """Keep a record if one is due. Call this only while no thread is at work."""

    def close(self) -> None:
        """Keep the record of a run that has stopped, and let go of its memory."""


NO_CHECKPOINTS = Checkpoints()
