"""Runs an experiment, for every command that needs a run.

Options come in, and findings go out. It imports `results` and the packages below it.
"""
