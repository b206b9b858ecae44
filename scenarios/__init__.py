"""Shipped systems and scenarios, and the files of a new project."""
