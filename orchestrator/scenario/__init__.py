"""Private. Reads scenario files and resolves them against their FMUs."""
