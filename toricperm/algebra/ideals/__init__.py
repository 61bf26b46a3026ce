"""Toric and polynomial ideals, with their Gröbner bases and invariants."""
