"""The back end that wraps a model class with PythonFMU.

Any model class comes in, even one that cannot be translated, and the files of an FMU that needs
Python go out. It may import `models`, the modules of `fmus`, and the native back end.
"""
