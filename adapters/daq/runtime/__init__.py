"""Private. All that drives the device. It is copied into the adapter's PythonFMU, so it imports
nothing else of this package.
"""
