"""4ti2, Macaulay2 and sympy, each run as a process of its own."""
