"""What `Project` gives to a program that stays open, such as the window, in place of its store."""
