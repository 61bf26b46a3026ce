"""`toricperm 4ti2`: the programs of 4ti2, with its options and files, on top of the library."""
