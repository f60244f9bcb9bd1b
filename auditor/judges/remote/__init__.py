"""Judges that are models on a server."""
