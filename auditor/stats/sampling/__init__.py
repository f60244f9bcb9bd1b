"""Choosing what people review next, with known inclusion probabilities."""
