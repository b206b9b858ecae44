"""Turns a model class into an FMU, and reads the FMUs of any tool.

It also holds what the layers above it share: errors, units, the cache and the compiler. It
imports only `models`, and none of it is public.
"""
