"""The adapter FMU that connects a simulation to a real card, through a DAQ device.

A `Bench` comes in, and an FMU with the controller's ports goes out. `runtime` knows no maker, `ni`
is one maker's driver, and `virtual` stands in for NI's. It may import `fmus` and `models`.
"""
