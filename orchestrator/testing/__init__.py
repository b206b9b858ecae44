"""Private. Testing firmware: the contactor that tests drive, suites, sweeps and their reports."""
