"""Searches for a sequence of events that breaks a requirement, for `chil explore`.

A system and its requirements come in, and a short scenario that fails goes out. `inventing` makes
sequences, `search` steers and runs them, and `shrinking` simplifies the one that fails.
"""
