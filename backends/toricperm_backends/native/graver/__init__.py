"""The completion behind Graver bases, Hilbert bases and linear Diophantine systems."""
