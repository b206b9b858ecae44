"""From an off-line model to a real-time one."""
