"""The declarations, base classes and integrators that every model is written with.

It knows nothing of contactors, and imports only the standard library.
"""
