"""Exact p-values of independence in a two-way table, without listing its fibre."""
