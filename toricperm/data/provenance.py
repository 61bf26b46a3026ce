"""What became of the user's data on their way into a result."""

from dataclasses import dataclass
from typing import Any

from toricperm._core.wording import listing
from toricperm._io.archive import storable


@storable("provenance")
@dataclass(frozen=True)
class Provenance:
    """What a reader did. `dropped` names the items that were struck from the ballots."""

    dropped: tuple[str, ...] = ()

    def notes(self) -> list[str]:
        """Return the sentences that every summary of these data, or of a result on them, prints."""
        return [f"Struck from the ballots: {listing(self.dropped)}."] if self.dropped else []

    def to_dict(self) -> dict[str, Any]:
        """Return the keys that the JSON of every result on these data holds."""
        return {"dropped": list(self.dropped)}
