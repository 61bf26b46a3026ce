"""Fits of toric models whose outcomes are the paths of a graph."""
