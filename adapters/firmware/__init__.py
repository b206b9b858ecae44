"""Private. The user's C firmware as an FMU."""
