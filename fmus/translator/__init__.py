"""Translates a model class into the typed form that the native and Modelica back ends write out.

A class written in the translatable subset of Python comes in, and a `Program` goes out. It may
import `models` and `fmus.errors`, and no back end.
"""
