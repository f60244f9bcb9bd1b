"""Small helpers that know nothing about audits."""
