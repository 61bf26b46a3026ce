"""Binomials, Markov bases, toric ideals, fibres, faces and implicitization."""
