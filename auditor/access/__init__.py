"""The parts of `Project`, and what it gives to the window in place of its store."""
