"""The Plackett-Luce model: each place goes to one of the items left, in proportion to its worth."""

from toricperm.inference.plackett_luce.distribution import PlackettLuce  # noqa: F401
from toricperm.inference.plackett_luce.estimation import estimate_plackett_luce  # noqa: F401
from toricperm.inference.plackett_luce.existence import NoEstimate  # noqa: F401
