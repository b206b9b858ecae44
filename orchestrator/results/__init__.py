"""Private. Metrics, checks and result files."""
