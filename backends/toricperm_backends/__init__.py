"""Engines for toric ideals. They know matrices and polynomials, and nothing of rankings."""
