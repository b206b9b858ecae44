"""Judges a run.

What the loop observed comes in, and typed checks that passed or failed go out. It imports `master`
and the packages below it.
"""
