"""The Plackett-Luce model: each place goes to one of the items left, in proportion to its worth."""
