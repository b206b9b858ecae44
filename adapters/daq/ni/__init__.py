"""The device protocol for NI-DAQmx devices.

It turns a `Bench` into the driver's tasks, which `c/device.h` then reads and writes in each step.
It is copied into the adapter's PythonFMU, so it imports only `runtime`, nidaqmx and numpy.
"""

TITLE = "an NI-DAQmx device"
NEEDS = "nidaqmx"
