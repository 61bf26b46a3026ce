"""Ballots, genotypes, posets and matrices from files and data frames."""
