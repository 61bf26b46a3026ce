"""Whether the maximum likelihood estimate of a toric model is rational, and its algebraic degree."""
