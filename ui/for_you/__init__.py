"""The For you screen."""
