"""Lower bounds on the degree of a Markov basis, from a search over faces."""
