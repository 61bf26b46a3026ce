"""Binomials and Markov bases: computed, classified, verified and saved."""
