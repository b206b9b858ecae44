"""The physics of a contactor: its card's circuit, electromagnet, mechanics and controller.

Each module holds model classes, written with the declarations of `_core`. It imports nothing else
of this project, because it is copied into every PythonFMU.
"""
