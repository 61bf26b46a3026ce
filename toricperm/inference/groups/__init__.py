"""Whether groups of voters share one distribution, and where they differ."""
