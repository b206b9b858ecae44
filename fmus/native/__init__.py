"""Private. The C back end."""
