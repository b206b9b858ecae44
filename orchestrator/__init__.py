"""Private. Scenario in, results out."""
