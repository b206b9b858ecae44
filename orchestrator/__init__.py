"""Takes a scenario in, and gives results out. Every package below is private.

docs/extending/architecture.md shows how they fit together.
"""
