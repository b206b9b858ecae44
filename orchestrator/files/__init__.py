"""Reads what users type: YAML documents, quantities with units, and tables of text.

A file comes in, and values that know their line go out. It imports no other package here.
"""
