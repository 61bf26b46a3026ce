"""The named models of rankings, one in each file."""
