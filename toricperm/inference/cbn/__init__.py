"""Learning a conjunctive Bayesian network from genotypes."""
