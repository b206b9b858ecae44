"""Lets pytest test firmware.

A test's calls on the `contactor` fixture come in, and its verdict goes out. It imports `simulation`
and the packages below it.
"""
