"""Rewriting a judge's prompt or a system prompt, and measuring the result fairly."""

BUDGET = 600
"""The calls that a tuning may make, unless the user says otherwise."""
