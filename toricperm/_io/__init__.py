"""Cells and tables that are read, and files that are written."""
