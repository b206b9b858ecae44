"""Runs the user's C firmware as an FMU, and traces its crashes.

Sources and compiler options come in, and an FMU goes out. It imports `fmus` and `models`.
"""
