"""Private. The adapter FMU that bridges NI-DAQmx channels to a real card."""
