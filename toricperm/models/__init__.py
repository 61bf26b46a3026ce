"""Toric, ranking and hierarchical models, Plackett-Luce and conjunctive networks."""
