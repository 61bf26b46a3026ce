"""Linear and integer programs, in exact arithmetic."""
