"""The permutations of the columns that keep the kernel, and their orbits."""
