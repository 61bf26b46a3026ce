"""Fitting, model comparison and exact tests."""
