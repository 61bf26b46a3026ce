"""Acyclic graphs whose paths are the outcomes of a model."""
