"""The declarations, base classes and integrators that every model is written with.

A model class is made of these, and `inspection` tells other packages what it declares. This package
knows nothing of contactors, and imports only the standard library.
"""
