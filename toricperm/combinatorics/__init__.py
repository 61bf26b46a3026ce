"""Permutations, partitions, posets and their lattices of ideals."""
