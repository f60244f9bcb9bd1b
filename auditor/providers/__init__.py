"""Clients of model servers. They know nothing about projects."""
