"""Private. A stand-in for the NI-DAQmx library, with a virtual card behind it."""
