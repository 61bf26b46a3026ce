"""Buchberger's algorithm on lattice vectors."""
