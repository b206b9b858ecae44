"""Private. The C stepping loop, and the worker process that it runs in."""
