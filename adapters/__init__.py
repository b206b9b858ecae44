"""Private. The layer for whatever takes the place of the reference controller."""
