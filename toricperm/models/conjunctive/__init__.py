"""Conjunctive Bayesian networks and their ideals."""
