"""Turns a scenario file into an experiment that has been checked against its FMUs.

Scenario, system and SSP files come in, and an `Experiment` in slots, ticks and SI units goes out.
It imports `product`, `controllers` and the packages below them.
"""
