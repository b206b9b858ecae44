"""The back end that compiles a model to a native FMU.

A model class comes in, with its behaviour in Python or in C, and the files of an FMI 2 or FMI 3 FMU
go out. It may import `models`, the translator and the modules of `fmus`, and no other back end.
"""
