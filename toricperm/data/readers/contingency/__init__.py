"""Contingency tables from files and frames: crosstabs, long tables with counts, and one row a case."""
