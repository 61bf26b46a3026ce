"""The tables that share their sufficient statistics: listed, counted and sized."""
