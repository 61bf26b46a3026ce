"""The atlas of hierarchical models: their listing up to symmetry, their properties, and how they meet."""
