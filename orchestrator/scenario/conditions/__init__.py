"""The one language of conditions, for requirements, events and waits.

Text comes in, and a checked tree of terms goes out, which the C loop evaluates. The text is parsed
as data, and never run as Python.
"""
