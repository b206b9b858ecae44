"""Writes a whole system for another tool.

An experiment comes in, and an SSP, one FMU or Modelica text goes out. It imports `simulation` and
the packages below it.
"""
