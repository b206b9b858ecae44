"""Tells whether a model is ready for real time, and makes a smaller one that is.

A model and a scenario come in, and a study with a reduced model goes out. It imports `simulation`
and the packages below it.
"""
