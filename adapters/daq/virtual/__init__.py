"""A stand-in for the NI-DAQmx library, with a virtual device and a virtual card behind it.

A `Bench` with a `VirtualDevice` comes in, and NI's driver, running on the stand-in, goes out. It
may import `ni` and `runtime`; only `building`, which no FMU calls, imports `fmus` as well.
"""

# In the order of `PRODUCTS` in virtual_device.h.
PRODUCTS = ("pcie", "usb", "usb-6001")
