"""Ways to draw tables from a fibre."""
