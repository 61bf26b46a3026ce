"""Posets, their lattices of order ideals, and their diagrams."""
