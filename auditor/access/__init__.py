"""An open project, and what it gives to a program such as the window in place of its store."""
