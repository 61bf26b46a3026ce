"""What every layer shares: checks of arguments, limits, progress and display."""
