"""Predicting the human label. A poor prediction costs labels, never validity."""
