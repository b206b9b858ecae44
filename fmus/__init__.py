"""Private. From a model class to an FMU."""
