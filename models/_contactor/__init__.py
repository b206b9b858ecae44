"""The physics of a contactor: its card's circuit, electromagnet, mechanics and controller.

Equations written with `_core` come out as the model classes that `built_in` names. It imports
nothing else of this project, because it is copied into every PythonFMU.
"""
