"""What can take the controller's place: compiled firmware, or a real card behind a DAQ device.

A firmware project or a bench comes in, and an FMU with the controller's ports goes out. It may
import `fmus` and `models`.
"""
