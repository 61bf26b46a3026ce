"""The Markov bases of L and S, written down instead of computed."""
