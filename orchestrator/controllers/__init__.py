"""Reads the files that say what controls the contactor: bench files and firmware projects.

A file comes in, and a description that an adapter can build goes out. It imports `files` and the
adapters.
"""
