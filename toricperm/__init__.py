"""Algebraic statistics of rankings and posets: toric ideals, Markov bases, fits and exact tests."""

import lazy_loader

__version__ = "0.1.0"

# The names are listed in __init__.pyi. Each is imported on first use, so that no heavy library loads before then.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
