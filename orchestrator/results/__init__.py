"""Shows and stores what a run found.

Typed findings come in, and summary.json, signals.csv and the report go out. It imports `checks` and
the packages below it.
"""
