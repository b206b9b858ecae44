"""Private. The `chil` command."""
