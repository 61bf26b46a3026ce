"""Toric, ranking and hierarchical models, and Bayesian and conjunctive networks."""
