"""Maximum likelihood estimates, for the models to call. Nothing here knows a model by name."""
