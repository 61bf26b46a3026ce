"""The ways from a matrix to generators of its toric ideal."""
