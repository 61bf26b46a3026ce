"""Exact conditional tests of fit, and the parametric bootstrap for fits that have none."""
