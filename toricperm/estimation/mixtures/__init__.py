"""Finite mixtures of any model of rankings."""
