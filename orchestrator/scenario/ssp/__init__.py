"""Private. Reads SSP 1.0 and 2.0 packages."""
