"""Private. Reads and writes the files of instruments and other tools."""
