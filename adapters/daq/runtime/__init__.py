"""What every maker's device has in common: the bench's data, the cycle and the safe values.

`control` takes a `Bench` and drives its device through the protocol in `device`. This package is
copied into the adapter's PythonFMU, so it imports only the standard library, and a maker by name.
"""
