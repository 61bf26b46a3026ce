"""Each statement of the papers as a computation that can fail."""
