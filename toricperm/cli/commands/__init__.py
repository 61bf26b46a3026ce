"""One module per command, holding a function called `command`."""
