"""Compares a model with captures, and fits its parameters to them.

Captures and a scenario come in, and a comparison or a contactor file goes out. It imports
`simulation` and the packages below it.
"""
